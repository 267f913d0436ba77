openapi: "3.1.0"
info:
  title: Countersign
  version: "2026-08-27"
  description: >-
    Runs AI agents whose actions have real consequences. Every route also answers
    under `/api`. Responses may gain fields, and their enums may gain values.
  license:
    name: Apache-2.0
    identifier: Apache-2.0
servers:
- url: /
security:
- bearer: []
tags:
- name: runs
- name: action-approvals
- name: standing-approvals
- name: action-calls
- name: settlements
- name: runners
- name: sessions
- name: skills
- name: skill-imports
- name: clawhub
- name: skill-sources
- name: skill-proposals
- name: agents
- name: teams
- name: agent-drafts
- name: deployments
- name: bindings
- name: credentials
- name: binding-upgrades
- name: credential-requests
- name: setup-requests
- name: tasks
- name: model-routing-profiles
- name: artifacts
- name: source-policy
- name: projects
- name: outreach
- name: webhooks
- name: triggers
- name: mcp-gateway
- name: ag-ui
- name: evaluations
- name: budget
- name: keys
- name: sign-in
- name: audit-log
- name: overview
- name: retention
- name: support
paths:
  /v1/runs:
    post:
      summary: Start a Run
      description: |-
        Sends a message to a new or an existing Session, or proposes an outside agent's `calls`. A message never decides an approval.

        Roles: `admin`, `member`.
      operationId: start_run
      parameters:
      - name: wait
        in: query
        description: |-
          Seconds to hold the answer until the Run is waiting, is queued behind another, or has ended.
          A wait for a Runner counts once it has lasted a second.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - name: until
        in: query
        description: With `ended`, waits through parking and queueing too.
        required: false
        schema:
          type: string
          enum:
          - ended
      - name: claim
        in: query
        description: |-
          With `executor`: `caller`, a runner's name. Calls that are ready at once are claimed too, which saves a request.
          They are in the Run's `claims`, and never in a replay.
        required: false
        schema:
          type: string
      - name: claim_key
        in: query
        description: >-
          If that answer is lost, `POST /v1/claims` with this as its `Idempotency-Key`
          gives the same claims.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewRun"
        required: true
      responses:
        "201":
          description: The Run, as it stands after any wait.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Run"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/NoEligibleModel"
        "429":
          $ref: "#/components/responses/BudgetExceededOrRateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - runs
      x-capability: runs
      x-roles:
      - member
    get:
      summary: List Runs
      operationId: list_runs
      parameters:
      - name: session
        in: query
        required: false
        schema:
          type: string
      - name: deployment
        in: query
        description: A deployment's id or name.
        required: false
        schema:
          type: string
      - name: status
        in: query
        required: false
        schema:
          type: string
          enum:
          - queued
          - running
          - waiting
          - completed
          - failed
          - canceled
      - name: requester
        in: query
        required: false
        schema:
          type: string
      - name: parent
        in: query
        description: The Run that forked or delegated it.
        required: false
        schema:
          type: string
      - name: since
        in: query
        description: Keeps those created at this time or later.
        required: false
        schema:
          type: string
          format: date-time
      - name: before
        in: query
        description: Keeps those created before this time.
        required: false
        schema:
          type: string
          format: date-time
      - name: unsettled
        in: query
        description: >-
          Keeps those that have a call whose outcome is unknown, or with false, the
          others.
        required: false
        schema:
          type: boolean
      - name: simulated
        in: query
        description: Keeps verification trials, or with false, the others.
        required: false
        schema:
          type: boolean
      - name: metadata
        in: query
        description: Give each pair as `metadata.KEY=VALUE`. All must match.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: q
        in: query
        description: >-
          Words to look for, or a record's id. Each word must be found, in any letter
          case.
        required: false
        schema:
          type: string
      - name: order
        in: query
        description: Which come first.
        required: false
        schema:
          type: string
          enum:
          - newest
          - oldest
      - name: total
        in: query
        description: Whether to count the records too.
        required: false
        schema:
          type: boolean
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Runs, newest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Run"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List Runs.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - runs
      x-capability: runs
      x-roles:
      - approver
      - member
      - viewer
  "/v1/runs/{id}":
    get:
      summary: Read a Run
      operationId: get_run
      parameters:
      - name: id
        in: path
        description: The Run's id.
        required: true
        schema:
          type: string
      - name: wait
        in: query
        description: |-
          Seconds to hold the answer until the Run is waiting, is queued behind another, or has ended.
          A wait for a Runner counts once it has lasted a second.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - name: until
        in: query
        description: With `ended`, waits through parking and queueing too.
        required: false
        schema:
          type: string
          enum:
          - ended
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The Run, as it stands after any wait.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Run"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a Run.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - runs
      x-capability: runs
      x-roles:
      - approver
      - member
      - viewer
  "/v1/runs/{id}/turns":
    get:
      summary: List a Run's Turns
      description: |-
        Each has the request to the model and its answer, rebuilt from the transcript. A page ends early if they are large.

        Roles: `admin`.
      operationId: list_run_turns
      parameters:
      - name: id
        in: path
        description: The Run's id.
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Turns, in order.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Turn"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - runs
      x-capability: runs
      x-roles: []
  "/v1/runs/{id}/compensate":
    post:
      summary: Undo a finished Run
      description: |-
        Starts a direct Run that undoes the succeeded changes, newest first, through each manifest's
        `compensation` and the same admission as any call. Its `compensation` reports what was and was not undone.

        Roles: `admin`, `member`.
      operationId: compensate_run
      parameters:
      - name: id
        in: path
        description: The id of the Run to undo.
        required: true
        schema:
          type: string
      - name: wait
        in: query
        description: |-
          Seconds to hold the answer until the Run is waiting, is queued behind another, or has ended.
          A wait for a Runner counts once it has lasted a second.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - name: until
        in: query
        description: With `ended`, waits through parking and queueing too.
        required: false
        schema:
          type: string
          enum:
          - ended
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "201":
          description: The undoing Run, as it stands after any wait.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Run"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - runs
      x-capability: runs
      x-roles:
      - member
  "/v1/runs/{id}/cancel":
    post:
      summary: Cancel a Run
      description: |-
        Ends its unsent calls and pending approvals. A call in flight records its real outcome first.

        Roles: `admin`, `member`.
      operationId: cancel_run
      parameters:
      - name: id
        in: path
        description: The Run's id.
        required: true
        schema:
          type: string
      - name: wait
        in: query
        description: |-
          Seconds to hold the answer until the Run is waiting, is queued behind another, or has ended.
          A wait for a Runner counts once it has lasted a second.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - name: until
        in: query
        description: With `ended`, waits through parking and queueing too.
        required: false
        schema:
          type: string
          enum:
          - ended
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: The Run.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Run"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - runs
      x-capability: runs
      x-roles:
      - member
  /v1/action-approvals:
    get:
      summary: List approvals
      operationId: list_action_approvals
      parameters:
      - name: status
        in: query
        required: false
        schema:
          type: string
          enum:
          - pending
          - approved
          - rejected
          - changes_requested
          - expired
          - canceled
      - name: run
        in: query
        required: false
        schema:
          type: string
      - name: session
        in: query
        required: false
        schema:
          type: string
      - name: deployment
        in: query
        description: A deployment's id or name.
        required: false
        schema:
          type: string
      - name: requester
        in: query
        required: false
        schema:
          type: string
      - name: needs_me
        in: query
        description: Keeps the pending ones that the caller may decide, and has not voted on.
        required: false
        schema:
          type: boolean
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: q
        in: query
        description: >-
          Words to look for, or a record's id. Each word must be found, in any letter
          case.
        required: false
        schema:
          type: string
      - name: order
        in: query
        description: Which come first.
        required: false
        schema:
          type: string
          enum:
          - newest
          - oldest
      - name: total
        in: query
        description: Whether to count the records too.
        required: false
        schema:
          type: boolean
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Approvals, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Approval"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List approvals.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - action-approvals
      x-capability: action-approvals
      x-roles:
      - approver
      - member
      - viewer
  "/v1/action-approvals/{id}":
    get:
      summary: Read an approval
      description: |-
        It says why the call is held, and shows the request that will be sent, without secrets.

        Roles: `admin`, `approver`, `member`, `viewer`.
      operationId: get_action_approval
      parameters:
      - name: id
        in: path
        description: The approval's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The approval.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Approval"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - action-approvals
      x-capability: action-approvals
      x-roles:
      - approver
      - member
      - viewer
  "/v1/action-approvals/{id}/decisions":
    post:
      summary: Decide an approval
      description: |-
        Of two decisions at once, one wins. The other gets 409, and is told who decided what.

        Roles: `admin`, `approver`.
      operationId: decide_action_approval
      parameters:
      - name: id
        in: path
        description: The approval's id.
        required: true
        schema:
          type: string
      - name: wait
        in: query
        description: |-
          Seconds to hold the answer until the Run is waiting, is queued behind another, or has ended.
          A wait for a Runner counts once it has lasted a second.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - name: until
        in: query
        description: With `ended`, waits through parking and queueing too.
        required: false
        schema:
          type: string
          enum:
          - ended
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewDecision"
        required: true
      responses:
        "200":
          description: The approval, and its call and Run after any wait.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DecisionOutcome"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbiddenOrPolicyRefused"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - action-approvals
      x-capability: action-approvals
      x-roles:
      - approver
  "/v1/action-approvals/{id}/edit-preview":
    post:
      summary: Preview an edit
      description: |-
        Takes the arguments through the same checks as an edit, and shows what would be sent and who would have to approve. Nothing changes.

        Roles: `admin`, `approver`.
      operationId: preview_approval_edit
      parameters:
      - name: id
        in: path
        description: The approval's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/NewEditPreview"
              - type: "null"
      responses:
        "200":
          description: The preview.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/EditPreview"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbiddenOrPolicyRefused"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - action-approvals
      x-capability: action-approvals
      x-roles:
      - approver
  /v1/decisions:
    post:
      summary: Decide many approvals
      description: |-
        Each is decided by itself, so one refusal stops no other.

        Roles: `admin`, `approver`.
      operationId: decide_action_approvals
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewDecisions"
        required: true
      responses:
        "200":
          description: What became of each.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DecisionResults"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "409":
          $ref: "#/components/responses/IdempotencyConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - action-approvals
      x-capability: action-approvals
      x-roles:
      - approver
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
  /v1/standing-approvals:
    get:
      summary: List standing approvals
      operationId: list_standing_approvals
      parameters:
      - name: deployment
        in: query
        description: A deployment's id or name.
        required: false
        schema:
          type: string
      - name: active
        in: query
        description: Keeps those that can still cover a call, or with false, the others.
        required: false
        schema:
          type: boolean
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: q
        in: query
        description: >-
          Words to look for, or a record's id. Each word must be found, in any letter
          case.
        required: false
        schema:
          type: string
      - name: order
        in: query
        description: Which come first.
        required: false
        schema:
          type: string
          enum:
          - newest
          - oldest
      - name: total
        in: query
        description: Whether to count the records too.
        required: false
        schema:
          type: boolean
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Standing approvals, newest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_StandingApproval"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List standing approvals.

        Roles: `admin`, `approver`, `viewer`.
      tags:
      - standing-approvals
      x-capability: standing-approvals
      x-roles:
      - approver
      - viewer
  "/v1/standing-approvals/{id}":
    get:
      summary: Read a standing approval
      operationId: get_standing_approval
      parameters:
      - name: id
        in: path
        description: The standing approval's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The standing approval.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/StandingApproval"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a standing approval.

        Roles: `admin`, `approver`, `viewer`.
      tags:
      - standing-approvals
      x-capability: standing-approvals
      x-roles:
      - approver
      - viewer
  "/v1/standing-approvals/{id}/revoke":
    post:
      summary: Revoke a standing approval
      description: |-
        It covers no more calls, and any that it covered and that are not yet sent are held again.

        Roles: `admin`, `approver`.
      operationId: revoke_standing_approval
      parameters:
      - name: id
        in: path
        description: The standing approval's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: The standing approval.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/StandingApproval"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - standing-approvals
      x-capability: standing-approvals
      x-roles:
      - approver
  /v1/action-calls:
    get:
      summary: List action calls
      operationId: list_action_calls
      parameters:
      - name: run
        in: query
        required: false
        schema:
          type: string
      - name: session
        in: query
        required: false
        schema:
          type: string
      - name: deployment
        in: query
        description: A deployment's id or name.
        required: false
        schema:
          type: string
      - name: status
        in: query
        required: false
        schema:
          type: string
          enum:
          - ready
          - waiting_for_approval
          - denied
          - running
          - succeeded
          - failed
          - canceled
          - compensating
          - compensated
      - name: binding
        in: query
        required: false
        schema:
          type: string
      - name: action
        in: query
        required: false
        schema:
          type: string
      - name: observed
        in: query
        description: >-
          Keeps the calls that an observing deployment let through, and would have
          decided so.
        required: false
        schema:
          type: string
          enum:
          - allow
          - deny
          - require_approval
      - name: unsettled
        in: query
        description: Keeps the calls whose outcome is unknown, or with false, the others.
        required: false
        schema:
          type: boolean
      - name: latest
        in: query
        description: Newest first.
        required: false
        schema:
          type: boolean
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: q
        in: query
        description: >-
          Words to look for, or a record's id. Each word must be found, in any letter
          case.
        required: false
        schema:
          type: string
      - name: order
        in: query
        description: Which come first.
        required: false
        schema:
          type: string
          enum:
          - newest
          - oldest
      - name: total
        in: query
        description: Whether to count the records too.
        required: false
        schema:
          type: boolean
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Calls, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_ActionCall"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List action calls.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - action-calls
      x-capability: action-calls
      x-roles:
      - approver
      - member
      - viewer
  "/v1/action-calls/{id}":
    get:
      summary: Read an action call
      operationId: get_action_call
      parameters:
      - name: id
        in: path
        description: The call's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The call.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ActionCall"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read an action call.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - action-calls
      x-capability: action-calls
      x-roles:
      - approver
      - member
      - viewer
  /v1/settlements:
    post:
      summary: Settle a call
      description: |-
        Says whether a call whose outcome is unknown took effect. It sends nothing, and lifts the hold on later calls.
        `GET /v1/action-calls?unsettled=true` lists the calls to settle.

        Roles: `admin`, `approver`.
      operationId: settle_action_call
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewSettlement"
        required: true
      responses:
        "201":
          description: The settlement, which the call now shows too.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Settlement"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - settlements
      x-capability: settlements
      x-roles:
      - approver
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
  /v1/claims:
    post:
      summary: Claim calls
      description: |-
        Rechecks the ready calls of a pool, or of your own Run, and marks them `running`. A request that had to wait is given only reads: for a
        change it answers empty, so ask again at once. If the answer is lost, send the same `Idempotency-Key` again.

        Roles: `admin`, `member`, `runner`.
      operationId: claim_calls
      parameters:
      - name: wait
        in: query
        description: Seconds to hold the answer until a call is ready.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewClaims"
        required: true
      responses:
        "200":
          description: The claims, if any.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Claims"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "409":
          $ref: "#/components/responses/IdempotencyConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - runners
      x-capability: runners
      x-roles:
      - member
      - runner
  "/v1/claims/{id}/heartbeat":
    post:
      summary: Keep a claim alive
      description: |-
        Send it every `heartbeat_ms`. A claim lapses after four times that without one.

        Roles: `admin`, `member`, `runner`.
      operationId: beat_claim
      parameters:
      - name: id
        in: path
        description: The claim's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200":
          description: Whether to stop.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Heartbeat"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - runners
      x-capability: runners
      x-roles:
      - member
      - runner
  "/v1/claims/{id}/result":
    post:
      summary: Report a claim's result
      description: |-
        It is taken however late it comes. The same result again is a 200, and a different one a 409.

        Roles: `admin`, `member`, `runner`.
      operationId: report_claim_result
      parameters:
      - name: id
        in: path
        description: The claim's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/ClaimResult"
        required: true
      responses:
        "200":
          description: The call, as it now stands.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Reported"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - runners
      x-capability: runners
      x-roles:
      - member
      - runner
  "/v1/claims/{id}/scripts":
    get:
      summary: Read the Skill whose scripts a claim runs
      operationId: get_claim_scripts
      parameters:
      - name: id
        in: path
        description: The claim's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The version that the call was admitted with.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Skill"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/StateConflict"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read the Skill whose scripts a claim runs.

        Roles: `admin`, `member`, `runner`.
      tags:
      - runners
      x-capability: runners
      x-roles:
      - member
      - runner
  "/v1/claims/{id}/artifacts/{artifact}":
    get:
      summary: Download a file that a claim was given
      description: |-
        Its id must be among the call's arguments, and it must be the conversation's or the requester's own upload.

        Roles: `admin`, `member`, `runner`.
      operationId: download_claim_artifact
      parameters:
      - name: id
        in: path
        description: The claim's id.
        required: true
        schema:
          type: string
      - name: artifact
        in: path
        description: The artifact's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The file.
          content:
            "*/*":
              schema:
                $ref: "#/components/schemas/ArtifactContent"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/StateConflict"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - runners
      x-capability: runners
      x-roles:
      - member
      - runner
  "/v1/claims/{id}/artifacts":
    post:
      summary: Upload a file that a claim has made
      description: |-
        List its id in the result's `artifacts`. The same name again gives the first file.

        Roles: `admin`, `member`, `runner`.
      operationId: upload_claim_artifact
      parameters:
      - name: id
        in: path
        description: The claim's id.
        required: true
        schema:
          type: string
      - name: name
        in: query
        description: >-
          A file name, such as `sales.csv`. It gives the media type, unless
          `Content-Type` does.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/octet-stream:
            schema:
              $ref: "#/components/schemas/ArtifactContent"
        required: true
      responses:
        "201":
          description: The artifact.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Artifact"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - runners
      x-capability: runners
      x-roles:
      - member
      - runner
  /v1/runners:
    get:
      summary: List pools and their Runners
      operationId: list_runners
      responses:
        "200":
          description: Each pool that has a Runner or a call, by name.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Pools"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List pools and their Runners.

        Roles: `admin`, `viewer`.
      tags:
      - runners
      x-capability: runners
      x-roles:
      - viewer
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
  /v1/sessions:
    post:
      summary: Open a Session
      description: |-
        Starting a Run with `deployment` opens one too.

        Roles: `admin`, `member`.
      operationId: open_session
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewSession"
        required: true
      responses:
        "201":
          description: The Session.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Session"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - sessions
      x-capability: sessions
      x-roles:
      - member
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
    get:
      summary: List Sessions
      operationId: list_sessions
      parameters:
      - name: deployment
        in: query
        description: A deployment's id or name.
        required: false
        schema:
          type: string
      - name: owner
        in: query
        required: false
        schema:
          type: string
      - name: conversation
        in: query
        description: Keeps the Sessions of this conversation's children and tasks.
        required: false
        schema:
          type: string
      - name: name
        in: query
        description: An outside agent's own name for a conversation.
        required: false
        schema:
          type: string
      - name: metadata
        in: query
        description: Give each pair as `metadata.KEY=VALUE`. All must match.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Sessions, newest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Session"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List Sessions.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - sessions
      x-capability: sessions
      x-roles:
      - approver
      - member
      - viewer
  /v1/me/conversations:
    get:
      summary: List your own conversations
      description: |-
        `q` looks in the messages that you sent. Children, tasks, trials and outside agents' Sessions are left out.

        Roles: `admin`, `approver`, `member`, `viewer`.
      operationId: list_own_conversations
      parameters:
      - name: deployment
        in: query
        description: A deployment's id or name.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: q
        in: query
        description: >-
          Words to look for, or a record's id. Each word must be found, in any letter
          case.
        required: false
        schema:
          type: string
      - name: order
        in: query
        description: Which come first.
        required: false
        schema:
          type: string
          enum:
          - newest
          - oldest
      - name: total
        in: query
        description: Whether to count the records too.
        required: false
        schema:
          type: boolean
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Conversations, newest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Conversation"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - sessions
      x-capability: sessions
      x-roles:
      - approver
      - member
      - viewer
  /v1/me/deployments:
    get:
      summary: List your own deployments
      description: |-
        For a member, those that it has used or that its key is limited to. For other roles, all that the key reaches.

        Roles: `admin`, `approver`, `member`, `viewer`.
      operationId: list_own_deployments
      parameters:
      - name: deployment
        in: query
        description: A deployment's id or name. It is found even if the caller has not used it yet.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Deployments, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_OwnDeployment"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - sessions
      x-capability: sessions
      x-roles:
      - approver
      - member
      - viewer
  "/v1/sessions/{id}":
    get:
      summary: Read a Session
      operationId: get_session
      parameters:
      - name: id
        in: path
        description: The Session's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The Session.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Session"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a Session.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - sessions
      x-capability: sessions
      x-roles:
      - approver
      - member
      - viewer
    delete:
      summary: Delete a Session
      description: |-
        With its children, tasks, schedules, Runs, calls, approvals and artifacts. Its calls no longer count in `principal_calls`.

        Roles: `admin`.
      operationId: delete_session
      parameters:
      - name: id
        in: path
        description: The Session's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "204":
          description: Deleted.
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - retention
      x-capability: retention
      x-roles: []
  "/v1/sessions/{id}/events":
    get:
      summary: List a Session's events
      operationId: list_session_events
      parameters:
      - name: id
        in: path
        description: The Session's id.
        required: true
        schema:
          type: string
      - name: type
        in: query
        description: Such as `approval.requested`.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Events, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Event"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List a Session's events.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - sessions
      x-capability: sessions
      x-roles:
      - approver
      - member
      - viewer
  "/v1/sessions/{id}/messages":
    get:
      summary: List a Session's messages
      description: |-
        Only what an end user should see: their messages and the Agent's replies.

        Roles: `admin`, `approver`, `member`, `viewer`.
      operationId: list_session_messages
      parameters:
      - name: id
        in: path
        description: The Session's id.
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Messages, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Message"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - sessions
      x-capability: sessions
      x-roles:
      - approver
      - member
      - viewer
  "/v1/sessions/{id}/changes":
    get:
      summary: Get what has changed in a Session
      description: |-
        A long poll. Send each `cursor` back, and no event is missed or repeated.

        Roles: `admin`, `approver`, `member`, `viewer`.
      operationId: get_session_changes
      parameters:
      - name: id
        in: path
        description: The Session's id.
        required: true
        schema:
          type: string
      - name: cursor
        in: query
        description: >-
          The `seq` of the last event seen, which is also a change set's `cursor`. The
          default is the start.
        required: false
        schema:
          type: string
      - name: wait
        in: query
        description: Seconds to hold the answer while there is nothing new.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The changes, if any.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ChangeSet"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - sessions
      x-capability: sessions
      x-roles:
      - approver
      - member
      - viewer
  "/v1/sessions/{id}/stream":
    get:
      summary: Stream a Session's events
      description: |-
        Server-sent events, each with its `seq` as the id and its type as the name. The stream closes
        after five minutes, and on Lambda after each batch: reconnect with `Last-Event-ID` to carry on without a gap.
        While a model with `stream` on writes, `reply.fragment` frames come too. They have no id, and are not stored.

        Roles: `admin`, `approver`, `member`, `viewer`.
      operationId: stream_session_events
      parameters:
      - name: id
        in: path
        description: The Session's id.
        required: true
        schema:
          type: string
      - name: Last-Event-ID
        in: header
        description: Overrides `cursor`.
        required: false
        schema:
          type: string
      - name: cursor
        in: query
        description: >-
          The `seq` of the last event seen, which is also a change set's `cursor`. The
          default is the start.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Events.
          content:
            text/event-stream:
              schema:
                type: object
                required:
                - event
                - data
                properties:
                  id:
                    type: string
                  event:
                    type: string
                  data:
                    type: string
                    contentMediaType: application/json
                    contentSchema:
                      $ref: "#/components/schemas/StreamFrame"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - sessions
      x-capability: sessions
      x-roles:
      - approver
      - member
      - viewer
  /v1/skills:
    post:
      summary: Register a Skill
      description: |-
        Send a manifest as JSON or YAML, a `SKILL.md` as `text/markdown`, or a zip of its folder.
        New content under an id is its next version. Registering grants nothing.

        Roles: `admin`, `runner`.
      operationId: register_skill
      parameters:
      - name: dry_run
        in: query
        description: Answers as it would, and stores nothing.
        required: false
        schema:
          type: boolean
      - name: source
        in: query
        description: "`runner:<pool>`, for a Skill that this pool executes. The default is that for a `runner` key, and else `local`."
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Manifest"
          application/yaml:
            schema:
              $ref: "#/components/schemas/Manifest"
          application/zip:
            schema:
              $ref: "#/components/schemas/Zip"
          text/markdown:
            schema:
              type: string
        required: true
      responses:
        "200":
          description: The catalog already had this content.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Skill"
        "201":
          description: A new version.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Skill"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "409":
          $ref: "#/components/responses/IdempotencyConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - skills
      x-capability: skills
      x-roles:
      - runner
    get:
      summary: List Skills
      operationId: list_skills
      parameters:
      - name: source
        in: query
        description: >-
          Such as `builtin`. Where one Skill is meant, the default is `local`, or else
          the id's only source.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The latest version of each Skill, by id.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Skill"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List Skills.

        Roles: `admin`, `viewer`.
      tags:
      - skills
      x-capability: skills
      x-roles:
      - viewer
  "/v1/skills/{id}":
    get:
      summary: Read a Skill
      operationId: get_skill
      parameters:
      - name: id
        in: path
        description: The Skill's id.
        required: true
        schema:
          type: string
      - name: source
        in: query
        description: >-
          Such as `builtin`. Where one Skill is meant, the default is `local`, or else
          the id's only source.
        required: false
        schema:
          type: string
      - name: version
        in: query
        description: The default is the latest.
        required: false
        schema:
          type: integer
          format: int32
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The Skill.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Skill"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a Skill.

        Roles: `admin`, `viewer`.
      tags:
      - skills
      x-capability: skills
      x-roles:
      - viewer
  "/v1/skills/{id}/versions":
    get:
      summary: List a Skill's versions
      operationId: list_skill_versions
      parameters:
      - name: id
        in: path
        description: The Skill's id.
        required: true
        schema:
          type: string
      - name: source
        in: query
        description: >-
          Such as `builtin`. Where one Skill is meant, the default is `local`, or else
          the id's only source.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Versions, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Skill"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List a Skill's versions.

        Roles: `admin`, `viewer`.
      tags:
      - skills
      x-capability: skills
      x-roles:
      - viewer
  /v1/skills/import:
    post:
      summary: Import a Skill
      description: |-
        Reads an MCP server's tools or an OpenAPI document's operations into an ordinary catalog entry,
        which grants nothing. Importing again gives the next version, if anything has changed.

        Roles: `admin`, `runner`.
      operationId: import_skill
      parameters:
      - name: dry_run
        in: query
        description: Answers as it would, and stores nothing.
        required: false
        schema:
          type: boolean
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewSkillImport"
        required: true
      responses:
        "200":
          description: The catalog already had this content.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ImportedSkill"
        "201":
          description: A new version.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ImportedSkill"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "409":
          $ref: "#/components/responses/IdempotencyConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "502":
          $ref: "#/components/responses/SourceUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - skill-imports
      x-capability: skill-imports
      x-roles:
      - runner
  /v1/skills/import/outline:
    post:
      summary: List a document's operations
      description: |-
        With its tags and security schemes, for choosing what to import. Nothing is saved.

        Roles: `admin`.
      operationId: outline_openapi
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewOpenApiOutline"
        required: true
      responses:
        "200":
          description: What the document offers.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/OpenApiOutline"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "409":
          $ref: "#/components/responses/IdempotencyConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "502":
          $ref: "#/components/responses/SourceUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - skill-imports
      x-capability: skill-imports
      x-roles: []
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
  /v1/clawhub/catalog:
    get:
      summary: Search ClawHub
      description: |-
        Popularity is not shown, since it is no reason for trust.

        Roles: `admin`, `viewer`.
      operationId: search_clawhub
      parameters:
      - name: q
        in: query
        description: >-
          Words to search for, which gives one page. Left out, the whole catalog is
          listed.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Skills in the registry.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_ClawHubListing"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotOnClawhub"
        "409":
          $ref: "#/components/responses/AmbiguousReference"
        "422":
          $ref: "#/components/responses/VerificationFailed"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "502":
          $ref: "#/components/responses/ClawhubCanceledOrClawhubUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - clawhub
      x-capability: clawhub
      x-roles:
      - viewer
  "/v1/clawhub/catalog/{reference}":
    get:
      summary: Read a ClawHub Skill
      description: |-
        With the programs that it needs, which Countersign cannot run.

        Roles: `admin`, `viewer`.
      operationId: get_clawhub_skill
      parameters:
      - name: reference
        in: path
        description: "`@owner/slug`, `owner/slug` or `slug`, percent-encoded."
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Its metadata.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ClawHubSkill"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFoundOrNotOnClawhub"
        "409":
          $ref: "#/components/responses/AmbiguousReference"
        "422":
          $ref: "#/components/responses/VerificationFailed"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "502":
          $ref: "#/components/responses/ClawhubCanceledOrClawhubUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - clawhub
      x-capability: clawhub
      x-roles:
      - viewer
  "/v1/clawhub/catalog/{reference}/versions":
    get:
      summary: List a ClawHub Skill's versions
      operationId: list_clawhub_versions
      parameters:
      - name: reference
        in: path
        description: "`@owner/slug`, `owner/slug` or `slug`, percent-encoded."
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Versions, in the registry's order.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_ClawHubVersion"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFoundOrNotOnClawhub"
        "409":
          $ref: "#/components/responses/AmbiguousReference"
        "422":
          $ref: "#/components/responses/VerificationFailed"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "502":
          $ref: "#/components/responses/ClawhubCanceledOrClawhubUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List a ClawHub Skill's versions.

        Roles: `admin`, `viewer`.
      tags:
      - clawhub
      x-capability: clawhub
      x-roles:
      - viewer
  "/v1/clawhub/catalog/{reference}/file":
    get:
      summary: Read one file of a ClawHub Skill
      operationId: get_clawhub_file
      parameters:
      - name: reference
        in: path
        description: "`@owner/slug`, `owner/slug` or `slug`, percent-encoded."
        required: true
        schema:
          type: string
      - name: path
        in: query
        description: Such as `SKILL.md`.
        required: true
        schema:
          type: string
      - name: version
        in: query
        description: The default is the latest.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The file's bytes.
          content:
            text/plain:
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFoundOrNotOnClawhub"
        "409":
          $ref: "#/components/responses/AmbiguousReference"
        "422":
          $ref: "#/components/responses/VerificationFailed"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "502":
          $ref: "#/components/responses/ClawhubCanceledOrClawhubUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read one file of a ClawHub Skill.

        Roles: `admin`, `viewer`.
      tags:
      - clawhub
      x-capability: clawhub
      x-roles:
      - viewer
  "/v1/clawhub/catalog/{reference}/verify":
    get:
      summary: Read the registry's verdict on a Skill
      description: |-
        A failing verdict is still 200, with `ok`: false.

        Roles: `admin`, `viewer`.
      operationId: get_clawhub_verdict
      parameters:
      - name: reference
        in: path
        description: "`@owner/slug`, `owner/slug` or `slug`, percent-encoded."
        required: true
        schema:
          type: string
      - name: version
        in: query
        description: The publisher's version. The default is the latest.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The verdict.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ClawHubVerdict"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFoundOrNotOnClawhub"
        "409":
          $ref: "#/components/responses/AmbiguousReference"
        "422":
          $ref: "#/components/responses/VerificationFailed"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "502":
          $ref: "#/components/responses/ClawhubCanceledOrClawhubUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - clawhub
      x-capability: clawhub
      x-roles:
      - viewer
    post:
      summary: Verify a ClawHub Skill
      description: |-
        The same as reading its verdict. Nothing is installed.

        Roles: `admin`, `viewer`.
      operationId: verify_clawhub_skill
      parameters:
      - name: reference
        in: path
        description: "`@owner/slug`, `owner/slug` or `slug`, percent-encoded."
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/ClawHubVersionChoice"
              - type: "null"
      responses:
        "200":
          description: The verdict.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ClawHubVerdict"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFoundOrNotOnClawhub"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrAmbiguousReference"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/VerificationFailed"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "502":
          $ref: "#/components/responses/ClawhubCanceledOrClawhubUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - clawhub
      x-capability: clawhub
      x-roles:
      - viewer
  /v1/clawhub/installed:
    get:
      summary: List installed Skills
      operationId: list_clawhub_installs
      parameters:
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Installs, by reference.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_ClawHubInstall"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List installed Skills.

        Roles: `admin`, `viewer`.
      tags:
      - clawhub
      x-capability: clawhub
      x-roles:
      - viewer
  "/v1/clawhub/installed/{reference}":
    get:
      summary: Read an installed Skill
      operationId: get_clawhub_install
      parameters:
      - name: reference
        in: path
        description: "`@owner/slug`, `owner/slug` or `slug`, percent-encoded."
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The install.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ClawHubInstall"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFoundOrNotOnClawhub"
        "409":
          $ref: "#/components/responses/StateConflictOrPinnedOrLocallyModifiedOrAmbiguousReference"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read an installed Skill.

        Roles: `admin`, `viewer`.
      tags:
      - clawhub
      x-capability: clawhub
      x-roles:
      - viewer
    delete:
      summary: Uninstall a Skill
      description: |-
        Refused while an enabled binding has any version of it.

        Roles: `admin`.
      operationId: uninstall_clawhub_skill
      parameters:
      - name: reference
        in: path
        description: "`@owner/slug`, `owner/slug` or `slug`, percent-encoded."
        required: true
        schema:
          type: string
      - name: expected_version
        in: query
        description: Refuses the request unless the record is at this version.
        required: false
        schema:
          type: integer
          format: int32
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "204":
          description: Uninstalled.
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFoundOrNotOnClawhub"
        "409":
          $ref: "#/components/responses/VersionConflictOrStateConflictOrPinnedOrLocallyModifiedOrAmbiguousReference"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - clawhub
      x-capability: clawhub
      x-roles: []
  "/v1/clawhub/installed/{reference}/verify":
    post:
      summary: Verify an installed Skill
      description: |-
        Hashes its stored files again. The registry is not asked.

        Roles: `admin`, `viewer`.
      operationId: verify_clawhub_install
      parameters:
      - name: reference
        in: path
        description: "`@owner/slug`, `owner/slug` or `slug`, percent-encoded."
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: It is intact.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ClawHubIntegrity"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFoundOrNotOnClawhub"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflictOrPinnedOrLocallyModifiedOrAmbiguousReference"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - clawhub
      x-capability: clawhub
      x-roles:
      - viewer
  "/v1/clawhub/catalog/{reference}/install":
    post:
      summary: Install a ClawHub Skill
      description: |-
        Checks the registry's verdict and each file's hash. It runs nothing and binds nothing.

        Roles: `admin`.
      operationId: install_clawhub_skill
      parameters:
      - name: reference
        in: path
        description: "`@owner/slug`, `owner/slug` or `slug`, percent-encoded."
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/NewClawHubInstall"
              - type: "null"
      responses:
        "200":
          description: It was already installed.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ClawHubInstall"
        "201":
          description: Installed.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ClawHubInstall"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFoundOrNotOnClawhub"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrPinnedOrLocallyModifiedOrAmbiguousReference"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/VerificationFailed"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "502":
          $ref: "#/components/responses/ClawhubCanceledOrClawhubUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - clawhub
      x-capability: clawhub
      x-roles: []
  "/v1/clawhub/installed/{reference}/update":
    post:
      summary: Update an installed Skill
      description: |-
        Adds a version to the catalog. It never moves a binding.

        Roles: `admin`.
      operationId: update_clawhub_install
      parameters:
      - name: reference
        in: path
        description: "`@owner/slug`, `owner/slug` or `slug`, percent-encoded."
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/NewClawHubInstall"
              - type: "null"
      responses:
        "200":
          description: The install.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ClawHubInstall"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFoundOrNotOnClawhub"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrPinnedOrLocallyModifiedOrAmbiguousReference"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/VerificationFailed"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "502":
          $ref: "#/components/responses/ClawhubCanceledOrClawhubUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - clawhub
      x-capability: clawhub
      x-roles: []
  /v1/clawhub/installed/update-all:
    post:
      summary: Update all installed Skills
      description: |-
        Pinned ones are skipped, and one failure stops no other.

        Roles: `admin`.
      operationId: update_clawhub_installs
      responses:
        "200":
          description: What came of each, on one page.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_ClawHubUpdate"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "409":
          $ref: "#/components/responses/IdempotencyConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "502":
          $ref: "#/components/responses/ClawhubCanceled"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - clawhub
      x-capability: clawhub
      x-roles: []
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
  "/v1/clawhub/installed/{reference}/pin":
    post:
      summary: Pin an installed Skill
      description: |-
        It can then be neither updated nor uninstalled.

        Roles: `admin`.
      operationId: pin_clawhub_install
      parameters:
      - name: reference
        in: path
        description: "`@owner/slug`, `owner/slug` or `slug`, percent-encoded."
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: The install.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ClawHubInstall"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFoundOrNotOnClawhub"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflictOrPinnedOrLocallyModifiedOrAmbiguousReference"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - clawhub
      x-capability: clawhub
      x-roles: []
  "/v1/clawhub/installed/{reference}/unpin":
    post:
      summary: Unpin an installed Skill
      operationId: unpin_clawhub_install
      parameters:
      - name: reference
        in: path
        description: "`@owner/slug`, `owner/slug` or `slug`, percent-encoded."
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: The install.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ClawHubInstall"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFoundOrNotOnClawhub"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflictOrPinnedOrLocallyModifiedOrAmbiguousReference"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Unpin an installed Skill.

        Roles: `admin`.
      tags:
      - clawhub
      x-capability: clawhub
      x-roles: []
  /v1/skill-sources:
    post:
      summary: Add a Skill source
      description: |-
        A git repository with a folder for each Skill. A worker syncs it at once, and every five minutes.

        Roles: `admin`.
      operationId: create_skill_source
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewSkillSource"
        required: true
      responses:
        "201":
          description: The source.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SkillSource"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - skill-sources
      x-capability: skill-sources
      x-roles: []
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
    get:
      summary: List Skill sources
      operationId: list_skill_sources
      parameters:
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Sources, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_SkillSource"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List Skill sources.

        Roles: `admin`, `viewer`.
      tags:
      - skill-sources
      x-capability: skill-sources
      x-roles:
      - viewer
  "/v1/skill-sources/{id}":
    get:
      summary: Read a Skill source
      operationId: get_skill_source
      parameters:
      - name: id
        in: path
        description: The source's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The source.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SkillSource"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a Skill source.

        Roles: `admin`, `viewer`.
      tags:
      - skill-sources
      x-capability: skill-sources
      x-roles:
      - viewer
    put:
      summary: Change where a Skill source is
      operationId: update_skill_source
      parameters:
      - name: id
        in: path
        description: The source's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SaveSkillSource"
        required: true
      responses:
        "200":
          description: The source.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SkillSource"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Change where a Skill source is.

        Roles: `admin`.
      tags:
      - skill-sources
      x-capability: skill-sources
      x-roles: []
    delete:
      summary: Delete a Skill source
      description: |-
        Its Skills stay in the catalog.

        Roles: `admin`.
      operationId: delete_skill_source
      parameters:
      - name: id
        in: path
        description: The source's id or name.
        required: true
        schema:
          type: string
      - name: expected_version
        in: query
        description: Refuses the request unless the record is at this version.
        required: false
        schema:
          type: integer
          format: int32
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "204":
          description: Deleted.
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - skill-sources
      x-capability: skill-sources
      x-roles: []
  "/v1/skill-sources/{id}/sync":
    post:
      summary: Sync a Skill source now
      description: |-
        Brings its Skills into the catalog, and records the adoption of proposals found there. It binds nothing.

        Roles: `admin`.
      operationId: sync_skill_source
      parameters:
      - name: id
        in: path
        description: The source's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: The source, with what the sync found.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SkillSource"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "502":
          $ref: "#/components/responses/SourceUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - skill-sources
      x-capability: skill-sources
      x-roles: []
  /v1/skill-proposals:
    post:
      summary: Author a Skill proposal
      description: |-
        A model reads the logs of the source Sessions, and writes a single-file Agent Skill with the task
        and rubric that will verify it. Once drafted, these never change.

        Roles: `admin`.
      operationId: author_skill_proposal
      parameters:
      - name: wait
        in: query
        description: Seconds to hold the answer while a job is working on the record.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewSkillProposal"
        required: true
      responses:
        "201":
          description: The proposal, in `authoring` unless a wait saw it further.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SkillProposal"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/NoEligibleModel"
        "429":
          $ref: "#/components/responses/BudgetExceededOrRateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - skill-proposals
      x-capability: skill-proposals
      x-roles: []
    get:
      summary: List Skill proposals
      operationId: list_skill_proposals
      parameters:
      - name: status
        in: query
        required: false
        schema:
          type: string
          enum:
          - authoring
          - drafted
          - authoring_failed
          - verifying
          - verified
          - verification_failed
          - submitting
          - submitted
          - discarded
      - name: agent
        in: query
        description: An Agent's id or name.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: q
        in: query
        description: >-
          Words to look for, or a record's id. Each word must be found, in any letter
          case.
        required: false
        schema:
          type: string
      - name: order
        in: query
        description: Which come first.
        required: false
        schema:
          type: string
          enum:
          - newest
          - oldest
      - name: total
        in: query
        description: Whether to count the records too.
        required: false
        schema:
          type: boolean
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Proposals, newest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_SkillProposal"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List Skill proposals.

        Roles: `admin`, `viewer`.
      tags:
      - skill-proposals
      x-capability: skill-proposals
      x-roles:
      - viewer
  "/v1/skill-proposals/{id}":
    get:
      summary: Read a Skill proposal
      operationId: get_skill_proposal
      parameters:
      - name: id
        in: path
        description: The proposal's id.
        required: true
        schema:
          type: string
      - name: wait
        in: query
        description: Seconds to hold the answer while a job is working on the record.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The proposal.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SkillProposal"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a Skill proposal.

        Roles: `admin`, `viewer`.
      tags:
      - skill-proposals
      x-capability: skill-proposals
      x-roles:
      - viewer
  "/v1/skill-proposals/{id}/SKILL.md":
    get:
      summary: Fetch a proposal's SKILL.md
      operationId: get_skill_proposal_entry
      parameters:
      - name: id
        in: path
        description: The proposal's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The file.
          content:
            text/markdown:
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/StateConflict"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Fetch a proposal's SKILL.md.

        Roles: `admin`, `viewer`.
      tags:
      - skill-proposals
      x-capability: skill-proposals
      x-roles:
      - viewer
  "/v1/skill-proposals/{id}/notes":
    get:
      summary: List a proposal's notes
      description: |-
        Each change of status with its reason, such as why authoring failed or a push did not go through.

        Roles: `admin`, `viewer`.
      operationId: list_skill_proposal_notes
      parameters:
      - name: id
        in: path
        description: The proposal's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Notes, oldest first, on one page.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_SkillProposalNote"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - skill-proposals
      x-capability: skill-proposals
      x-roles:
      - viewer
  "/v1/skill-proposals/{id}/verify":
    post:
      summary: Verify a Skill proposal
      description: |-
        Runs the Agent on the task in pairs of simulated Sessions, with the Skill and without, and has
        each graded blind. The trials of every attempt count. At most 8 times.

        Roles: `admin`.
      operationId: verify_skill_proposal
      parameters:
      - name: id
        in: path
        description: The proposal's id.
        required: true
        schema:
          type: string
      - name: wait
        in: query
        description: Seconds to hold the answer while a job is working on the record.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/NewVerification"
              - type: "null"
      responses:
        "200":
          description: The proposal.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SkillProposal"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/NoEligibleModel"
        "429":
          $ref: "#/components/responses/BudgetExceededOrRateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - skill-proposals
      x-capability: skill-proposals
      x-roles: []
  "/v1/skill-proposals/{id}/trials":
    get:
      summary: Read a proposal's trials
      operationId: get_skill_proposal_trials
      parameters:
      - name: id
        in: path
        description: The proposal's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The results of all its verifications.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/TrialReport"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a proposal's trials.

        Roles: `admin`, `viewer`.
      tags:
      - skill-proposals
      x-capability: skill-proposals
      x-roles:
      - viewer
  "/v1/skill-proposals/{id}/submit":
    post:
      summary: Submit a verified proposal
      description: |-
        Records the commit, then pushes it as a new branch. It is refused if the Skill has changed on the
        base branch since the proposal was verified.

        Roles: `admin`.
      operationId: submit_skill_proposal
      parameters:
      - name: id
        in: path
        description: The proposal's id.
        required: true
        schema:
          type: string
      - name: wait
        in: query
        description: Seconds to hold the answer while a job is working on the record.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewSubmission"
        required: true
      responses:
        "200":
          description: The proposal.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SkillProposal"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "502":
          $ref: "#/components/responses/SourceUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - skill-proposals
      x-capability: skill-proposals
      x-roles: []
  "/v1/skill-proposals/{id}/discard":
    post:
      summary: Discard a Skill proposal
      operationId: discard_skill_proposal
      parameters:
      - name: id
        in: path
        description: The proposal's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: The proposal.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SkillProposal"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Discard a Skill proposal.

        Roles: `admin`.
      tags:
      - skill-proposals
      x-capability: skill-proposals
      x-roles: []
  /v1/agents:
    post:
      summary: Create an Agent
      operationId: create_agent
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewAgent"
        required: true
      responses:
        "201":
          description: Its first version.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Agent"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Create an Agent.

        Roles: `admin`.
      tags:
      - agents
      x-capability: agents
      x-roles: []
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
    get:
      summary: List Agents
      operationId: list_agents
      parameters:
      - name: name
        in: query
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Agents, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Agent"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List Agents.

        Roles: `admin`, `viewer`.
      tags:
      - agents
      x-capability: agents
      x-roles:
      - viewer
  "/v1/agents/{id}":
    get:
      summary: Read an Agent
      operationId: get_agent
      parameters:
      - name: id
        in: path
        description: The Agent's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Its latest version.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Agent"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read an Agent.

        Roles: `admin`, `viewer`.
      tags:
      - agents
      x-capability: agents
      x-roles:
      - viewer
    put:
      summary: Save an Agent's next version
      description: |-
        Deployments stay on the version that they are pinned to.

        Roles: `admin`.
      operationId: update_agent
      parameters:
      - name: id
        in: path
        description: The Agent's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SaveAgent"
        required: true
      responses:
        "200":
          description: The new version.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Agent"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - agents
      x-capability: agents
      x-roles: []
  "/v1/agents/{id}/versions":
    get:
      summary: List an Agent's versions
      operationId: list_agent_versions
      parameters:
      - name: id
        in: path
        description: The Agent's id or name.
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Versions, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Agent"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List an Agent's versions.

        Roles: `admin`, `viewer`.
      tags:
      - agents
      x-capability: agents
      x-roles:
      - viewer
  "/v1/agents/{id}/versions/{version}":
    get:
      summary: Read one version of an Agent
      operationId: get_agent_version
      parameters:
      - name: id
        in: path
        description: The Agent's id or name.
        required: true
        schema:
          type: string
      - name: version
        in: path
        description: From 1.
        required: true
        schema:
          type: integer
          format: int32
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: That version.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Agent"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read one version of an Agent.

        Roles: `admin`, `viewer`.
      tags:
      - agents
      x-capability: agents
      x-roles:
      - viewer
  /v1/teams:
    post:
      summary: Create a Team
      description: |-
        A roster of Agents with a lead. It holds no authority: its deployment has its own bindings and policy.

        Roles: `admin`.
      operationId: create_team
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewTeam"
        required: true
      responses:
        "201":
          description: Its first version.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Team"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - teams
      x-capability: teams
      x-roles: []
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
    get:
      summary: List Teams
      operationId: list_teams
      parameters:
      - name: name
        in: query
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Teams, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Team"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List Teams.

        Roles: `admin`, `viewer`.
      tags:
      - teams
      x-capability: teams
      x-roles:
      - viewer
  "/v1/teams/{id}":
    get:
      summary: Read a Team
      operationId: get_team
      parameters:
      - name: id
        in: path
        description: The Team's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Its latest version.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Team"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a Team.

        Roles: `admin`, `viewer`.
      tags:
      - teams
      x-capability: teams
      x-roles:
      - viewer
    put:
      summary: Save a Team's next version
      description: |-
        Deployments stay on the version that they are pinned to.

        Roles: `admin`.
      operationId: update_team
      parameters:
      - name: id
        in: path
        description: The Team's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SaveTeam"
        required: true
      responses:
        "200":
          description: The new version.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Team"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - teams
      x-capability: teams
      x-roles: []
  "/v1/teams/{id}/versions":
    get:
      summary: List a Team's versions
      operationId: list_team_versions
      parameters:
      - name: id
        in: path
        description: The Team's id or name.
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Versions, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Team"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List a Team's versions.

        Roles: `admin`, `viewer`.
      tags:
      - teams
      x-capability: teams
      x-roles:
      - viewer
  "/v1/teams/{id}/versions/{version}":
    get:
      summary: Read one version of a Team
      operationId: get_team_version
      parameters:
      - name: id
        in: path
        description: The Team's id or name.
        required: true
        schema:
          type: string
      - name: version
        in: path
        description: From 1.
        required: true
        schema:
          type: integer
          format: int32
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: That version.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Team"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read one version of a Team.

        Roles: `admin`, `viewer`.
      tags:
      - teams
      x-capability: teams
      x-roles:
      - viewer
  /v1/agent-drafts:
    post:
      summary: Draft an Agent or a Team
      description: |-
        A model chooses the fewest bindings from the catalog that do the job, and names what is missing.
        The draft grants nothing.

        Roles: `admin`.
      operationId: create_agent_draft
      parameters:
      - name: wait
        in: query
        description: Seconds to hold the answer while a job is working on the record.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewAgentDraft"
        required: true
      responses:
        "201":
          description: The draft, `drafting` unless a wait saw it further.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AgentDraft"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "409":
          $ref: "#/components/responses/IdempotencyConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/NoEligibleModel"
        "429":
          $ref: "#/components/responses/BudgetExceededOrRateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - agent-drafts
      x-capability: agent-drafts
      x-roles: []
    get:
      summary: List Agent drafts
      operationId: list_agent_drafts
      parameters:
      - name: status
        in: query
        required: false
        schema:
          type: string
          enum:
          - drafting
          - drafted
          - failed
          - applied
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Drafts, newest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_AgentDraft"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List Agent drafts.

        Roles: `admin`, `viewer`.
      tags:
      - agent-drafts
      x-capability: agent-drafts
      x-roles:
      - viewer
  "/v1/agent-drafts/{id}":
    get:
      summary: Read an Agent draft
      operationId: get_agent_draft
      parameters:
      - name: id
        in: path
        description: The draft's id.
        required: true
        schema:
          type: string
      - name: wait
        in: query
        description: Seconds to hold the answer while a job is working on the record.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The draft.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AgentDraft"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read an Agent draft.

        Roles: `admin`, `viewer`.
      tags:
      - agent-drafts
      x-capability: agent-drafts
      x-roles:
      - viewer
  "/v1/agent-drafts/{id}/apply":
    post:
      summary: Apply an Agent draft
      description: |-
        Creates its Agents, any Team, the deployment and the bindings: all of them, or none.

        Roles: `admin`.
      operationId: apply_agent_draft
      parameters:
      - name: id
        in: path
        description: The draft's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/ApplyAgentDraft"
              - type: "null"
      responses:
        "200":
          description: The draft, with its `deployment`.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AgentDraft"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - agent-drafts
      x-capability: agent-drafts
      x-roles: []
  /v1/deployments:
    post:
      summary: Create a deployment
      description: |-
        It can do nothing but talk until it has bindings.

        Roles: `admin`.
      operationId: create_deployment
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewDeployment"
        required: true
      responses:
        "201":
          description: The deployment.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Deployment"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - deployments
      x-capability: deployments
      x-roles: []
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
    get:
      summary: List deployments
      operationId: list_deployments
      parameters:
      - name: name
        in: query
        required: false
        schema:
          type: string
      - name: agent
        in: query
        description: An Agent's id or name.
        required: false
        schema:
          type: string
      - name: team
        in: query
        description: A Team's id or name.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: q
        in: query
        description: >-
          Words to look for, or a record's id. Each word must be found, in any letter
          case.
        required: false
        schema:
          type: string
      - name: order
        in: query
        description: Which come first.
        required: false
        schema:
          type: string
          enum:
          - newest
          - oldest
      - name: total
        in: query
        description: Whether to count the records too.
        required: false
        schema:
          type: boolean
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Deployments, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Deployment"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List deployments.

        Roles: `admin`, `viewer`.
      tags:
      - deployments
      x-capability: deployments
      x-roles:
      - viewer
  "/v1/deployments/{id}":
    get:
      summary: Read a deployment
      operationId: get_deployment
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The deployment.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Deployment"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a deployment.

        Roles: `admin`, `viewer`.
      tags:
      - deployments
      x-capability: deployments
      x-roles:
      - viewer
    put:
      summary: Change a deployment
      description: |-
        A new policy applies at once, also to calls that are held or not yet sent.

        Roles: `admin`.
      operationId: update_deployment
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SaveDeployment"
        required: true
      responses:
        "200":
          description: The deployment.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Deployment"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - deployments
      x-capability: deployments
      x-roles: []
  "/v1/deployments/{id}/policy-trials":
    post:
      summary: Try a draft policy
      description: |-
        Evaluates it against the deployment's latest calls, and lists the decisions that would change. Nothing is saved.

        Roles: `admin`.
      operationId: try_policy
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewPolicyTrial"
        required: true
      responses:
        "200":
          description: What would change.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PolicyTrial"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - deployments
      x-capability: deployments
      x-roles: []
  "/v1/deployments/{id}/pause":
    post:
      summary: Pause a deployment
      description: |-
        It starts no Runs and sends nothing. Runs under way keep their place.

        Roles: `admin`.
      operationId: pause_deployment
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: The deployment.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Deployment"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - deployments
      x-capability: deployments
      x-roles: []
  "/v1/deployments/{id}/resume":
    post:
      summary: Resume a deployment
      operationId: resume_deployment
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: The deployment.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Deployment"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Resume a deployment.

        Roles: `admin`.
      tags:
      - deployments
      x-capability: deployments
      x-roles: []
  "/v1/deployments/{id}/retire":
    post:
      summary: Retire a deployment
      description: |-
        Its unfinished Runs and its schedules are canceled, and it takes no more. Its history stays.

        Roles: `admin`.
      operationId: retire_deployment
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: The deployment.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Deployment"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - deployments
      x-capability: deployments
      x-roles: []
  "/v1/deployments/{id}/change-plan":
    post:
      summary: Plan a change
      description: |-
        Lists the calls that wait, and that a new policy or new bindings would end or hold more strictly. Nothing is saved.

        Roles: `admin`.
      operationId: plan_deployment_change
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewChangePlan"
        required: true
      responses:
        "200":
          description: What it would touch.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ChangePlan"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - deployments
      x-capability: deployments
      x-roles: []
  "/v1/deployments/{id}/policy-report":
    get:
      summary: Report on each rule
      description: |-
        How often it held a call, how those were decided, and how long people took.

        Roles: `admin`, `viewer`.
      operationId: get_policy_report
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - name: days
        in: query
        description: How far back to look. The default is 30.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 3650
          minimum: 1
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The report.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PolicyReport"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - deployments
      x-capability: deployments
      x-roles:
      - viewer
  "/v1/deployments/{id}/counters":
    get:
      summary: Read a policy's counters
      operationId: get_counters
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - name: per
        in: query
        description: A value of the counters' `per`, such as `user:ana`.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The totals.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/CounterTotals"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a policy's counters.

        Roles: `admin`, `viewer`.
      tags:
      - deployments
      x-capability: deployments
      x-roles:
      - viewer
  "/v1/deployments/{id}/bindings":
    get:
      summary: List a deployment's bindings
      operationId: list_bindings
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Bindings, by name.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Binding"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List a deployment's bindings.

        Roles: `admin`, `viewer`.
      tags:
      - bindings
      x-capability: bindings
      x-roles:
      - viewer
  "/v1/deployments/{id}/bindings/{name}":
    get:
      summary: Read a binding
      operationId: get_binding
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - name: name
        in: path
        description: The binding's name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The binding.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Binding"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a binding.

        Roles: `admin`, `viewer`.
      tags:
      - bindings
      x-capability: bindings
      x-roles:
      - viewer
    put:
      summary: Save a binding
      description: |-
        Replacing one cannot change its Skill's id, source or version. Calls that would now be sent differently are ended.
        Saving it as it is changes nothing.

        Roles: `admin`.
      operationId: save_binding
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - name: name
        in: path
        description: The binding's name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SaveBinding"
        required: true
      responses:
        "200":
          description: Replaced.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Binding"
        "201":
          description: Created.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Binding"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - bindings
      x-capability: bindings
      x-roles: []
  "/v1/deployments/{id}/bindings/{name}/disable":
    post:
      summary: Disable a binding
      description: |-
        Its calls that are not yet sent never will be, even if approved.

        Roles: `admin`.
      operationId: disable_binding
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - name: name
        in: path
        description: The binding's name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: The binding.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Binding"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - bindings
      x-capability: bindings
      x-roles: []
  "/v1/deployments/{id}/bindings/{name}/enable":
    post:
      summary: Enable a binding
      operationId: enable_binding
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - name: name
        in: path
        description: The binding's name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: The binding.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Binding"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Enable a binding.

        Roles: `admin`.
      tags:
      - bindings
      x-capability: bindings
      x-roles: []
  /v1/credentials:
    get:
      summary: List credentials
      description: |-
        The vault's and the operator's references, without their secrets. Logins and cards are shown
        to their owner alone, and a member sees nothing else.

        Roles: `admin`, `member`, `viewer`.
      operationId: list_credentials
      parameters:
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Credentials, by name.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Credential"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - credentials
      x-capability: credentials
      x-roles:
      - member
      - viewer
  "/v1/credentials/{name}":
    get:
      summary: Read a credential
      description: |-
        No route returns its secret.

        Roles: `admin`, `member`, `viewer`.
      operationId: get_credential
      parameters:
      - name: name
        in: path
        description: The credential's name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The credential.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Credential"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - credentials
      x-capability: credentials
      x-roles:
      - member
      - viewer
    put:
      summary: Save a credential
      description: |-
        Changing its origins takes the secret again. A member can save only logins and cards, which are their own.

        Roles: `admin`, `member`.
      operationId: save_credential
      parameters:
      - name: name
        in: path
        description: The credential's name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SaveCredential"
        required: true
      responses:
        "200":
          description: Replaced.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Credential"
        "201":
          description: Created.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Credential"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - credentials
      x-capability: credentials
      x-roles:
      - member
    delete:
      summary: Delete a credential
      description: |-
        Calls that need it then fail with `credential_unavailable`.

        Roles: `admin`, `member`.
      operationId: delete_credential
      parameters:
      - name: name
        in: path
        description: The credential's name.
        required: true
        schema:
          type: string
      - name: expected_version
        in: query
        description: Refuses the request unless the record is at this version.
        required: false
        schema:
          type: integer
          format: int32
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "204":
          description: Deleted.
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - credentials
      x-capability: credentials
      x-roles:
      - member
  "/v1/credentials/{name}/authorize":
    post:
      summary: Authorize an OAuth credential
      description: |-
        Gives a link for the account's owner to open. The grant changes only once they have consented.

        Roles: `admin`.
      operationId: authorize_credential
      parameters:
      - name: name
        in: path
        description: The credential's name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: The link.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/OAuthAuthorization"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - credentials
      x-capability: credentials
      x-roles: []
  "/v1/deployments/{id}/bindings/{name}/upgrade-plan":
    post:
      summary: Plan a binding's upgrade
      description: |-
        Says what another version of the Skill would change, and changes nothing.

        Roles: `admin`.
      operationId: plan_binding_upgrade
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - name: name
        in: path
        description: The binding's name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewUpgradePlan"
        required: true
      responses:
        "200":
          description: The plan.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/UpgradePlan"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - binding-upgrades
      x-capability: binding-upgrades
      x-roles: []
  "/v1/deployments/{id}/bindings/{name}/upgrade":
    post:
      summary: Upgrade a binding
      description: |-
        Applies a plan, and records who did. Without `then`, it never grants an action that the binding did not.

        Roles: `admin`.
      operationId: upgrade_binding
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - name: name
        in: path
        description: The binding's name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewUpgrade"
        required: true
      responses:
        "200":
          description: Upgraded.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Binding"
        "202":
          description: Draining, with its `pending_upgrade`.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Binding"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "428":
          $ref: "#/components/responses/ReviewRequired"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - binding-upgrades
      x-capability: binding-upgrades
      x-roles: []
  "/v1/deployments/{id}/bindings/{name}/cancel-upgrade":
    post:
      summary: Cancel a draining upgrade
      description: |-
        The calls that it held are admitted on the old version.

        Roles: `admin`.
      operationId: cancel_binding_upgrade
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - name: name
        in: path
        description: The binding's name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: The binding.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Binding"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - binding-upgrades
      x-capability: binding-upgrades
      x-roles: []
  /v1/credential-requests:
    get:
      summary: List credential requests
      operationId: list_credential_requests
      parameters:
      - name: status
        in: query
        required: false
        schema:
          type: string
          enum:
          - pending
          - completed
          - dismissed
      - name: session
        in: query
        description: The conversation that shows the card.
        required: false
        schema:
          type: string
      - name: run
        in: query
        description: The Run that asked.
        required: false
        schema:
          type: string
      - name: deployment
        in: query
        description: A deployment's id or name.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: q
        in: query
        description: >-
          Words to look for, or a record's id. Each word must be found, in any letter
          case.
        required: false
        schema:
          type: string
      - name: order
        in: query
        description: Which come first.
        required: false
        schema:
          type: string
          enum:
          - newest
          - oldest
      - name: total
        in: query
        description: Whether to count the records too.
        required: false
        schema:
          type: boolean
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Credential requests, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_CredentialRequest"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List credential requests.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - credential-requests
      x-capability: credential-requests
      x-roles:
      - approver
      - member
      - viewer
  "/v1/credential-requests/{id}":
    get:
      summary: Read a credential request
      operationId: get_credential_request
      parameters:
      - name: id
        in: path
        description: The credential request's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The credential request.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/CredentialRequest"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a credential request.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - credential-requests
      x-capability: credential-requests
      x-roles:
      - approver
      - member
      - viewer
  "/v1/credential-requests/{id}/resolve":
    post:
      summary: Resolve a credential request
      description: |-
        Checks that a matching credential was saved after the request, or dismisses it. No secret is sent here.

        Roles: `admin`, `member`.
      operationId: resolve_credential_request
      parameters:
      - name: id
        in: path
        description: The request's id.
        required: true
        schema:
          type: string
      - name: wait
        in: query
        description: |-
          Seconds to hold the answer until the Run is waiting, is queued behind another, or has ended.
          A wait for a Runner counts once it has lasted a second.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - name: until
        in: query
        description: With `ended`, waits through parking and queueing too.
        required: false
        schema:
          type: string
          enum:
          - ended
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/ResolveCredentialRequest"
              - type: "null"
      responses:
        "200":
          description: The request, and the Run that carries on.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/CredentialResolution"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/NoEligibleModel"
        "429":
          $ref: "#/components/responses/BudgetExceededOrRateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - credential-requests
      x-capability: credential-requests
      x-roles:
      - member
  /v1/setup-requests:
    get:
      summary: List setup requests
      operationId: list_setup_requests
      parameters:
      - name: status
        in: query
        required: false
        schema:
          type: string
          enum:
          - pending
          - completed
          - dismissed
      - name: session
        in: query
        description: The conversation that shows the card.
        required: false
        schema:
          type: string
      - name: run
        in: query
        description: The Run that asked.
        required: false
        schema:
          type: string
      - name: deployment
        in: query
        description: A deployment's id or name.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: q
        in: query
        description: >-
          Words to look for, or a record's id. Each word must be found, in any letter
          case.
        required: false
        schema:
          type: string
      - name: order
        in: query
        description: Which come first.
        required: false
        schema:
          type: string
          enum:
          - newest
          - oldest
      - name: total
        in: query
        description: Whether to count the records too.
        required: false
        schema:
          type: boolean
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Setup requests, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_SetupRequest"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List setup requests.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - setup-requests
      x-capability: setup-requests
      x-roles:
      - approver
      - member
      - viewer
  "/v1/setup-requests/{id}":
    get:
      summary: Read a setup request
      operationId: get_setup_request
      parameters:
      - name: id
        in: path
        description: The setup request's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The setup request.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SetupRequest"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a setup request.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - setup-requests
      x-capability: setup-requests
      x-roles:
      - approver
      - member
      - viewer
  "/v1/setup-requests/{id}/complete":
    post:
      summary: Complete a setup request
      description: |-
        Checks that the binding was saved or reauthorized since. An upgrade alone never completes it.

        Roles: `admin`, `member`.
      operationId: complete_setup_request
      parameters:
      - name: id
        in: path
        description: The request's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/CompleteSetupRequest"
        required: true
      responses:
        "200":
          description: The request.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SetupRequest"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/NoEligibleModel"
        "429":
          $ref: "#/components/responses/BudgetExceededOrRateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - setup-requests
      x-capability: setup-requests
      x-roles:
      - member
  "/v1/setup-requests/{id}/dismiss":
    post:
      summary: Dismiss a setup request
      operationId: dismiss_setup_request
      parameters:
      - name: id
        in: path
        description: The request's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: The request.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SetupRequest"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Dismiss a setup request.

        Roles: `admin`, `member`.
      tags:
      - setup-requests
      x-capability: setup-requests
      x-roles:
      - member
  /v1/tasks:
    get:
      summary: List tasks
      operationId: list_tasks
      parameters:
      - name: session
        in: query
        description: The conversation that started it.
        required: false
        schema:
          type: string
      - name: deployment
        in: query
        description: A deployment's id or name.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Tasks, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Task"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List tasks.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - tasks
      x-capability: tasks
      x-roles:
      - approver
      - member
      - viewer
  "/v1/tasks/{id}":
    get:
      summary: Read a task
      operationId: get_task
      parameters:
      - name: id
        in: path
        description: The task's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The task.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Task"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a task.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - tasks
      x-capability: tasks
      x-roles:
      - approver
      - member
      - viewer
  /v1/schedules:
    post:
      summary: Create a schedule
      description: |-
        Each time, it starts a Run in a new Session, unless its last Run has yet to end.

        Roles: `admin`.
      operationId: create_schedule
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewSchedule"
        required: true
      responses:
        "201":
          description: The schedule.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Schedule"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - tasks
      x-capability: tasks
      x-roles: []
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
    get:
      summary: List schedules
      operationId: list_schedules
      parameters:
      - name: status
        in: query
        required: false
        schema:
          type: string
          enum:
          - active
          - completed
          - canceled
      - name: session
        in: query
        description: The conversation that set it.
        required: false
        schema:
          type: string
      - name: deployment
        in: query
        description: A deployment's id or name.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Schedules, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Schedule"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List schedules.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - tasks
      x-capability: tasks
      x-roles:
      - approver
      - member
      - viewer
  "/v1/schedules/{id}":
    put:
      summary: Change a schedule
      operationId: update_schedule
      parameters:
      - name: id
        in: path
        description: The schedule's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SaveSchedule"
        required: true
      responses:
        "200":
          description: The schedule.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Schedule"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Change a schedule.

        Roles: `admin`.
      tags:
      - tasks
      x-capability: tasks
      x-roles: []
    get:
      summary: Read a schedule
      operationId: get_schedule
      parameters:
      - name: id
        in: path
        description: The schedule's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The schedule.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Schedule"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a schedule.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - tasks
      x-capability: tasks
      x-roles:
      - approver
      - member
      - viewer
  "/v1/schedules/{id}/cancel":
    post:
      summary: Cancel a schedule
      description: |-
        A task that it has already started carries on.

        Roles: `admin`, `member`.
      operationId: cancel_schedule
      parameters:
      - name: id
        in: path
        description: The schedule's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: The schedule.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Schedule"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - tasks
      x-capability: tasks
      x-roles:
      - member
  /v1/model-routing-profiles:
    get:
      summary: List model routing profiles
      operationId: list_model_routing_profiles
      parameters:
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Profiles, by key.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_ModelRoutingProfile"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List model routing profiles.

        Roles: `admin`, `viewer`.
      tags:
      - model-routing-profiles
      x-capability: model-routing-profiles
      x-roles:
      - viewer
  "/v1/model-routing-profiles/{key}":
    get:
      summary: Read a model routing profile
      operationId: get_model_routing_profile
      parameters:
      - name: key
        in: path
        description: The profile's key.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The profile.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ModelRoutingProfile"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a model routing profile.

        Roles: `admin`, `viewer`.
      tags:
      - model-routing-profiles
      x-capability: model-routing-profiles
      x-roles:
      - viewer
    put:
      summary: Save a model routing profile
      description: |-
        A Turn backs off on 429 and 5xx, then falls to the next model.

        Roles: `admin`.
      operationId: save_model_routing_profile
      parameters:
      - name: key
        in: path
        description: The profile's key.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SaveProfile"
        required: true
      responses:
        "200":
          description: Replaced.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ModelRoutingProfile"
        "201":
          description: Created.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ModelRoutingProfile"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - model-routing-profiles
      x-capability: model-routing-profiles
      x-roles: []
    delete:
      summary: Delete a model routing profile
      description: |-
        Refused while a deployment uses it.

        Roles: `admin`.
      operationId: delete_model_routing_profile
      parameters:
      - name: key
        in: path
        description: The profile's key.
        required: true
        schema:
          type: string
      - name: expected_version
        in: query
        description: Refuses the request unless the record is at this version.
        required: false
        schema:
          type: integer
          format: int32
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "204":
          description: Deleted.
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - model-routing-profiles
      x-capability: model-routing-profiles
      x-roles: []
  "/v1/model-routing-profiles/{key}/check":
    post:
      summary: Check a profile's models
      description: |-
        Sends each a real exchange of two Turns with one tool, which is charged to the caller, and says what works.

        Roles: `admin`.
      operationId: check_model_routing_profile
      parameters:
      - name: key
        in: path
        description: The profile's key.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200":
          description: What each model did.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ProfileCheck"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/BudgetExceededOrRateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - model-routing-profiles
      x-capability: model-routing-profiles
      x-roles: []
  /v1/artifacts:
    post:
      summary: Upload a file
      description: |-
        Send its bytes as the body, and then its id among a message's `attachments`.

        Roles: `admin`, `member`.
      operationId: upload_artifact
      parameters:
      - name: name
        in: query
        description: >-
          A file name, such as `sales.csv`. It gives the media type, unless
          `Content-Type` does.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/octet-stream:
            schema:
              $ref: "#/components/schemas/ArtifactContent"
        required: true
      responses:
        "201":
          description: The upload.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Artifact"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - artifacts
      x-capability: artifacts
      x-roles:
      - member
    get:
      summary: List artifacts
      operationId: list_artifacts
      parameters:
      - name: session
        in: query
        description: The conversation, which also has its children's and tasks' artifacts.
        required: false
        schema:
          type: string
      - name: run
        in: query
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Artifacts, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Artifact"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List artifacts.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - artifacts
      x-capability: artifacts
      x-roles:
      - approver
      - member
      - viewer
  "/v1/artifacts/{id}":
    delete:
      summary: Delete an upload
      description: |-
        What actions made goes only with its Session.

        Roles: `admin`, `member`.
      operationId: delete_artifact
      parameters:
      - name: id
        in: path
        description: The upload's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "204":
          description: It is gone.
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - artifacts
      x-capability: artifacts
      x-roles:
      - member
    get:
      summary: Download an artifact
      operationId: download_artifact
      parameters:
      - name: id
        in: path
        description: The artifact's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The file.
          content:
            image/png:
              schema:
                $ref: "#/components/schemas/ArtifactContent"
            application/pdf:
              schema:
                $ref: "#/components/schemas/ArtifactContent"
            "*/*":
              schema:
                $ref: "#/components/schemas/ArtifactContent"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Download an artifact.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - artifacts
      x-capability: artifacts
      x-roles:
      - approver
      - member
      - viewer
  /v1/source-policy:
    get:
      summary: Read the source policy
      operationId: get_source_policy
      responses:
        "200":
          description: The policy. Until one is saved, it allows nothing.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SourcePolicy"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read the source policy.

        Roles: `admin`, `viewer`.
      tags:
      - source-policy
      x-capability: source-policy
      x-roles:
      - viewer
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
    put:
      summary: Save the source policy
      description: |-
        It replaces the last, and applies at once to sources, monitors, the browser and outreach.

        Roles: `admin`.
      operationId: save_source_policy
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SaveSourcePolicy"
        required: true
      responses:
        "200":
          description: The policy.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SourcePolicy"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "409":
          $ref: "#/components/responses/VersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - source-policy
      x-capability: source-policy
      x-roles: []
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
  /v1/projects:
    post:
      summary: Create a project
      operationId: create_project
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewProject"
        required: true
      responses:
        "201":
          description: The project.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Project"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Create a project.

        Roles: `admin`.
      tags:
      - projects
      x-capability: projects
      x-roles: []
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
    get:
      summary: List projects
      operationId: list_projects
      parameters:
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Projects, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Project"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List projects.

        Roles: `admin`, `viewer`.
      tags:
      - projects
      x-capability: projects
      x-roles:
      - viewer
  "/v1/projects/{id}":
    get:
      summary: Read a project
      operationId: get_project
      parameters:
      - name: id
        in: path
        description: The project's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The project.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Project"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a project.

        Roles: `admin`, `viewer`.
      tags:
      - projects
      x-capability: projects
      x-roles:
      - viewer
    put:
      summary: Change a project
      operationId: update_project
      parameters:
      - name: id
        in: path
        description: The project's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SaveProject"
        required: true
      responses:
        "200":
          description: The project.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Project"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Change a project.

        Roles: `admin`.
      tags:
      - projects
      x-capability: projects
      x-roles: []
  "/v1/projects/{id}/monitors":
    post:
      summary: Add a source monitor
      description: |-
        A worker reads the feed at once, and then at each interval.

        Roles: `admin`.
      operationId: create_source_monitor
      parameters:
      - name: id
        in: path
        description: The project's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewSourceMonitor"
        required: true
      responses:
        "201":
          description: The monitor.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SourceMonitor"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbiddenOrPolicyRefused"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - projects
      x-capability: projects
      x-roles: []
    get:
      summary: List a project's source monitors
      operationId: list_source_monitors
      parameters:
      - name: id
        in: path
        description: The project's id or name.
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Monitors, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_SourceMonitor"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List a project's source monitors.

        Roles: `admin`, `viewer`.
      tags:
      - projects
      x-capability: projects
      x-roles:
      - viewer
  "/v1/projects/{id}/observations":
    get:
      summary: List a project's observations
      operationId: list_observations
      parameters:
      - name: id
        in: path
        description: The project's id or name.
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Each entry once, newest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_SourceObservation"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List a project's observations.

        Roles: `admin`, `viewer`.
      tags:
      - projects
      x-capability: projects
      x-roles:
      - viewer
  "/v1/source-monitors/{id}":
    get:
      summary: Read a source monitor
      operationId: get_source_monitor
      parameters:
      - name: id
        in: path
        description: The monitor's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The monitor.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SourceMonitor"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a source monitor.

        Roles: `admin`, `viewer`.
      tags:
      - projects
      x-capability: projects
      x-roles:
      - viewer
    delete:
      summary: Delete a source monitor
      description: |-
        Its observations stay.

        Roles: `admin`.
      operationId: delete_source_monitor
      parameters:
      - name: id
        in: path
        description: The monitor's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "204":
          description: Deleted.
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - projects
      x-capability: projects
      x-roles: []
  "/v1/source-monitors/{id}/check":
    post:
      summary: Read a monitor's feed now
      operationId: check_source_monitor
      parameters:
      - name: id
        in: path
        description: The monitor's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200":
          description: The monitor, with any `error`.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SourceMonitor"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a monitor's feed now.

        Roles: `admin`.
      tags:
      - projects
      x-capability: projects
      x-roles: []
  /v1/outreach-threads:
    post:
      summary: Open an outreach thread
      operationId: create_outreach_thread
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewOutreachThread"
        required: true
      responses:
        "201":
          description: The thread.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/OutreachThread"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Open an outreach thread.

        Roles: `admin`.
      tags:
      - outreach
      x-capability: outreach
      x-roles: []
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
    get:
      summary: List outreach threads
      operationId: list_outreach_threads
      parameters:
      - name: project
        in: query
        description: A project's id or name.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Threads, newest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_OutreachThread"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List outreach threads.

        Roles: `admin`, `viewer`.
      tags:
      - outreach
      x-capability: outreach
      x-roles:
      - viewer
  "/v1/outreach-threads/{id}":
    get:
      summary: Read an outreach thread
      operationId: get_outreach_thread
      parameters:
      - name: id
        in: path
        description: The thread's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The thread.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/OutreachThread"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read an outreach thread.

        Roles: `admin`, `viewer`.
      tags:
      - outreach
      x-capability: outreach
      x-roles:
      - viewer
  "/v1/outreach-threads/{id}/messages":
    post:
      summary: Add a message to a thread
      description: |-
        A draft, or a reply that was received. Nothing is sent.

        Roles: `admin`.
      operationId: add_outreach_message
      parameters:
      - name: id
        in: path
        description: The thread's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewOutreachMessage"
        required: true
      responses:
        "201":
          description: The message.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/OutreachMessage"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - outreach
      x-capability: outreach
      x-roles: []
    get:
      summary: List a thread's messages
      operationId: list_outreach_messages
      parameters:
      - name: id
        in: path
        description: The thread's id.
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Messages, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_OutreachMessage"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List a thread's messages.

        Roles: `admin`, `viewer`.
      tags:
      - outreach
      x-capability: outreach
      x-roles:
      - viewer
  "/v1/outreach-threads/{id}/messages/{message}":
    get:
      summary: Read an outreach message
      operationId: get_outreach_message
      parameters:
      - name: id
        in: path
        description: The thread's id.
        required: true
        schema:
          type: string
      - name: message
        in: path
        description: The message's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The message, with any receipt.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/OutreachMessage"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read an outreach message.

        Roles: `admin`, `viewer`.
      tags:
      - outreach
      x-capability: outreach
      x-roles:
      - viewer
  "/v1/outreach-threads/{id}/messages/{message}/deliver":
    post:
      summary: Deliver a message
      description: |-
        Starts a direct Run whose call passes the source policy, the deployment's policy and any approval.

        Roles: `admin`.
      operationId: deliver_outreach_message
      parameters:
      - name: id
        in: path
        description: The thread's id.
        required: true
        schema:
          type: string
      - name: message
        in: path
        description: The message's id.
        required: true
        schema:
          type: string
      - name: wait
        in: query
        description: |-
          Seconds to hold the answer until the Run is waiting, is queued behind another, or has ended.
          A wait for a Runner counts once it has lasted a second.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - name: until
        in: query
        description: With `ended`, waits through parking and queueing too.
        required: false
        schema:
          type: string
          enum:
          - ended
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/NewOutreachDelivery"
              - type: "null"
      responses:
        "201":
          description: The delivery, as it stands after any wait.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/OutreachDelivery"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbiddenOrPolicyRefused"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - outreach
      x-capability: outreach
      x-roles: []
  /v1/unsubscribes:
    get:
      summary: List who has unsubscribed
      description: |-
        They are never mailed again, by any Skill.

        Roles: `admin`, `viewer`.
      operationId: list_unsubscribes
      parameters:
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Addresses, in order.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Unsubscribe"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - outreach
      x-capability: outreach
      x-roles:
      - viewer
  /v1/webhooks:
    post:
      summary: Create a webhook
      description: |-
        The answer has the signing secret, which cannot be read again.

        Roles: `admin`.
      operationId: create_webhook
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewWebhook"
        required: true
      responses:
        "201":
          description: The webhook, with its secret.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/CreatedWebhook"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - webhooks
      x-capability: webhooks
      x-roles: []
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
    get:
      summary: List webhooks
      operationId: list_webhooks
      parameters:
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Webhooks, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Webhook"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List webhooks.

        Roles: `admin`.
      tags:
      - webhooks
      x-capability: webhooks
      x-roles: []
  "/v1/webhooks/{id}":
    get:
      summary: Read a webhook
      operationId: get_webhook
      parameters:
      - name: id
        in: path
        description: The webhook's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The webhook.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Webhook"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a webhook.

        Roles: `admin`.
      tags:
      - webhooks
      x-capability: webhooks
      x-roles: []
    put:
      summary: Change a webhook
      operationId: update_webhook
      parameters:
      - name: id
        in: path
        description: The webhook's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SaveWebhook"
        required: true
      responses:
        "200":
          description: The webhook.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Webhook"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Change a webhook.

        Roles: `admin`.
      tags:
      - webhooks
      x-capability: webhooks
      x-roles: []
    delete:
      summary: Delete a webhook
      description: |-
        Its deliveries go with it.

        Roles: `admin`.
      operationId: delete_webhook
      parameters:
      - name: id
        in: path
        description: The webhook's id.
        required: true
        schema:
          type: string
      - name: expected_version
        in: query
        description: Refuses the request unless the record is at this version.
        required: false
        schema:
          type: integer
          format: int32
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "204":
          description: Deleted.
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - webhooks
      x-capability: webhooks
      x-roles: []
  "/v1/webhooks/{id}/test":
    post:
      summary: Send a test event
      operationId: test_webhook
      parameters:
      - name: id
        in: path
        description: The webhook's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "201":
          description: The delivery, which is pending.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/WebhookDelivery"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Send a test event.

        Roles: `admin`.
      tags:
      - webhooks
      x-capability: webhooks
      x-roles: []
  /v1/webhook-deliveries:
    get:
      summary: List webhook deliveries
      operationId: list_webhook_deliveries
      parameters:
      - name: webhook
        in: query
        required: false
        schema:
          type: string
      - name: status
        in: query
        required: false
        schema:
          type: string
          enum:
          - pending
          - delivered
          - failed
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Deliveries, newest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_WebhookDelivery"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List webhook deliveries.

        Roles: `admin`.
      tags:
      - webhooks
      x-capability: webhooks
      x-roles: []
  "/v1/webhook-deliveries/{id}":
    get:
      summary: Read a webhook delivery
      operationId: get_webhook_delivery
      parameters:
      - name: id
        in: path
        description: The delivery's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The delivery.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/WebhookDelivery"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a webhook delivery.

        Roles: `admin`.
      tags:
      - webhooks
      x-capability: webhooks
      x-roles: []
  "/v1/webhook-deliveries/{id}/retry":
    post:
      summary: Attempt a delivery again now
      description: |-
        It keeps its `webhook-id`.

        Roles: `admin`.
      operationId: retry_webhook_delivery
      parameters:
      - name: id
        in: path
        description: The delivery's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200":
          description: The delivery, which is pending.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/WebhookDelivery"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - webhooks
      x-capability: webhooks
      x-roles: []
  /v1/triggers:
    post:
      summary: Create a trigger
      description: |-
        The answer has the `url` for the other service to post to, and unless you gave one, the secret to sign with.

        Roles: `admin`.
      operationId: create_trigger
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SaveTrigger"
        required: true
      responses:
        "201":
          description: The trigger.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/CreatedTrigger"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - triggers
      x-capability: triggers
      x-roles: []
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
    get:
      summary: List triggers
      operationId: list_triggers
      parameters:
      - name: deployment
        in: query
        description: A deployment's id or name.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Triggers, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Trigger"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List triggers.

        Roles: `admin`, `viewer`.
      tags:
      - triggers
      x-capability: triggers
      x-roles:
      - viewer
  "/v1/triggers/{id}":
    get:
      summary: Read a trigger
      operationId: get_trigger
      parameters:
      - name: id
        in: path
        description: The trigger's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The trigger.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Trigger"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a trigger.

        Roles: `admin`, `viewer`.
      tags:
      - triggers
      x-capability: triggers
      x-roles:
      - viewer
    put:
      summary: Replace a trigger
      description: |-
        It keeps its address.

        Roles: `admin`.
      operationId: update_trigger
      parameters:
      - name: id
        in: path
        description: The trigger's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SaveTrigger"
        required: true
      responses:
        "200":
          description: The trigger.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Trigger"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - triggers
      x-capability: triggers
      x-roles: []
    delete:
      summary: Delete a trigger
      description: |-
        The Runs that it started stay.

        Roles: `admin`.
      operationId: delete_trigger
      parameters:
      - name: id
        in: path
        description: The trigger's id.
        required: true
        schema:
          type: string
      - name: expected_version
        in: query
        description: Refuses the request unless the record is at this version.
        required: false
        schema:
          type: integer
          format: int32
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "204":
          description: Deleted.
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - triggers
      x-capability: triggers
      x-roles: []
  "/v1/deployments/{id}/mcp":
    post:
      summary: Speak MCP with a deployment
      description: |-
        Offers its bound actions as tools. Each call is a direct Run.

        Roles: `admin`, `member`.
      operationId: call_mcp_gateway
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - name: countersign-conversation
        in: header
        description: Your name for the conversation, which picks its Session.
        required: false
        schema:
          type:
          - string
          - "null"
      - $ref: "#/components/parameters/OnBehalfOf"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/McpRequest"
        required: true
      responses:
        "200":
          description: The answer.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/McpResponse"
        "202":
          description: A notification was received.
        "400":
          description: >-
            A JSON-RPC error if the message breaks MCP's rules, and otherwise
            `validation.malformed`.
          content:
            application/json:
              schema:
                type: object
              example:
                error:
                  code: -32700
                  message: The body must be one JSON-RPC message.
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - mcp-gateway
      x-capability: mcp-gateway
      x-roles:
      - member
  "/v1/deployments/{id}/ag-ui":
    post:
      summary: Talk through AG-UI
      description: |-
        The last user message starts a Run in the thread's Session, once for each message id. The same request again follows that Run.

        Roles: `admin`, `member`.
      operationId: run_ag_ui
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - name: wait
        in: query
        description: >-
          Seconds to keep the stream open while the Run waits. The default is as long as
          a stream lasts.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - name: interrupts
        in: query
        description: >-
          Ends the stream with an `interrupt` as soon as the Run waits. Resuming follows
          it, and decides nothing.
        required: false
        schema:
          type: boolean
      - $ref: "#/components/parameters/OnBehalfOf"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/AgUiInput"
        required: true
      responses:
        "200":
          description: AG-UI events.
          content:
            text/event-stream:
              schema:
                type: object
                required:
                - data
                properties:
                  id:
                    type: string
                  event:
                    type: string
                  data:
                    type: string
                    contentMediaType: application/json
                    contentSchema:
                      $ref: "#/components/schemas/AgUiEvent"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/NoEligibleModel"
        "429":
          $ref: "#/components/responses/BudgetExceededOrRateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - ag-ui
      x-capability: ag-ui
      x-roles:
      - member
  "/v1/deployments/{id}/end-user-keys":
    post:
      summary: Create a key for an end user's browser
      description: |-
        It reaches AG-UI on this deployment, and that user's own messages and files. It decides nothing, and ends with your key.

        Roles: `admin`, `member`.
      operationId: create_end_user_key
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewEndUserKey"
        required: true
      responses:
        "201":
          description: The key, with its token.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/EndUserKey"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - ag-ui
      x-capability: ag-ui
      x-roles:
      - member
  "/v1/deployments/{id}/cases":
    get:
      summary: List a deployment's cases
      operationId: list_cases
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Cases, by name.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Case"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List a deployment's cases.

        Roles: `admin`.
      tags:
      - evaluations
      x-capability: evaluations
      x-roles: []
  "/v1/deployments/{id}/cases/{name}":
    get:
      summary: Read a case
      operationId: get_case
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - name: name
        in: path
        description: The case's name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The case.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Case"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a case.

        Roles: `admin`.
      tags:
      - evaluations
      x-capability: evaluations
      x-roles: []
    put:
      summary: Save a case
      description: |-
        From a Session that has ended, or from messages that you write.

        Roles: `admin`.
      operationId: save_case
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - name: name
        in: path
        description: The case's name.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SaveCase"
        required: true
      responses:
        "200":
          description: Replaced.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Case"
        "201":
          description: Created.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Case"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - evaluations
      x-capability: evaluations
      x-roles: []
    delete:
      summary: Delete a case
      operationId: delete_case
      parameters:
      - name: id
        in: path
        description: The deployment's id or name.
        required: true
        schema:
          type: string
      - name: name
        in: path
        description: The case's name.
        required: true
        schema:
          type: string
      - name: expected_version
        in: query
        description: Refuses the request unless the record is at this version.
        required: false
        schema:
          type: integer
          format: int32
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "204":
          description: Deleted.
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Delete a case.

        Roles: `admin`.
      tags:
      - evaluations
      x-capability: evaluations
      x-roles: []
  /v1/evaluations:
    post:
      summary: Start an evaluation
      description: |-
        Replays the deployment's cases in simulated Sessions: as it is, and with the `change`. No change is sent, and nothing live is touched.

        Roles: `admin`.
      operationId: start_evaluation
      parameters:
      - name: wait
        in: query
        description: Seconds to hold the answer while a job is working on the record.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewEvaluation"
        required: true
      responses:
        "201":
          description: The evaluation, as it stands after any wait.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Evaluation"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/NoEligibleModel"
        "429":
          $ref: "#/components/responses/BudgetExceededOrRateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - evaluations
      x-capability: evaluations
      x-roles: []
    get:
      summary: List evaluations
      operationId: list_evaluations
      parameters:
      - name: deployment
        in: query
        description: A deployment's id or name.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Evaluations, newest first, without their replays.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Evaluation"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List evaluations.

        Roles: `admin`.
      tags:
      - evaluations
      x-capability: evaluations
      x-roles: []
  "/v1/evaluations/{id}":
    get:
      summary: Read an evaluation
      operationId: get_evaluation
      parameters:
      - name: id
        in: path
        description: The evaluation's id.
        required: true
        schema:
          type: string
      - name: wait
        in: query
        description: Seconds to hold the answer while a job is working on the record.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 120
          minimum: 0
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The evaluation, as it stands after any wait.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Evaluation"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read an evaluation.

        Roles: `admin`.
      tags:
      - evaluations
      x-capability: evaluations
      x-roles: []
  "/v1/evaluations/{id}/cancel":
    post:
      summary: Cancel an evaluation
      description: |-
        Replays that are under way go on to their end, and no more start.

        Roles: `admin`.
      operationId: cancel_evaluation
      parameters:
      - name: id
        in: path
        description: The evaluation's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: The evaluation.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Evaluation"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflictOrStateConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - evaluations
      x-capability: evaluations
      x-roles: []
  /v1/budget:
    get:
      summary: Read the budget and this month's usage
      operationId: get_budget
      responses:
        "200":
          description: The budget.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Budget"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read the budget and this month's usage.

        Roles: `admin`, `viewer`.
      tags:
      - budget
      x-capability: budget
      x-roles:
      - viewer
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
    put:
      summary: Set the monthly budget
      description: |-
        Once it is spent, new Runs get 429 and those under way stop before their next step.

        Roles: `admin`.
      operationId: save_budget
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SaveBudget"
        required: true
      responses:
        "200":
          description: The budget.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Budget"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "409":
          $ref: "#/components/responses/VersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - budget
      x-capability: budget
      x-roles: []
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
  /v1/usage:
    get:
      summary: Report tokens and their cost
      description: |-
        Of every model call: Runs, summaries, trials, graders and checks. Each was priced as it was made.

        Roles: `admin`, `viewer`.
      operationId: get_usage
      parameters:
      - name: since
        in: query
        description: The first day, in UTC. The default gives 30 days.
        required: false
        schema:
          type: string
          format: date
      - name: until
        in: query
        description: The last day. The default is today.
        required: false
        schema:
          type: string
          format: date
      - name: group_by
        in: query
        description: >-
          Some of `day`, `deployment`, `model` and `principal`, with commas between. The
          default is all four.
        required: false
        schema:
          type: string
      - name: deployment
        in: query
        description: A deployment's id or name.
        required: false
        schema:
          type: string
      - name: model
        in: query
        required: false
        schema:
          type: string
      - name: principal
        in: query
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The report.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/UsageReport"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - budget
      x-capability: budget
      x-roles:
      - viewer
  /v1/keys:
    post:
      summary: Create a key
      description: |-
        The answer has the bearer token, which is not stored and cannot be read again.

        Roles: `admin`.
      operationId: create_key
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewKey"
        required: true
      responses:
        "201":
          description: The key, with its token.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/CreatedKey"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - keys
      x-capability: keys
      x-roles: []
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
    get:
      summary: List keys
      operationId: list_keys
      parameters:
      - name: principal
        in: query
        required: false
        schema:
          type: string
      - name: sign_ins
        in: query
        description: Lists the keys that sign-ins made, newest first, in place of the others.
        required: false
        schema:
          type: boolean
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: q
        in: query
        description: >-
          Words to look for, or a record's id. Each word must be found, in any letter
          case.
        required: false
        schema:
          type: string
      - name: order
        in: query
        description: Which come first.
        required: false
        schema:
          type: string
          enum:
          - newest
          - oldest
      - name: total
        in: query
        description: Whether to count the records too.
        required: false
        schema:
          type: boolean
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Keys, oldest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_Key"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List keys.

        Roles: `admin`.
      tags:
      - keys
      x-capability: keys
      x-roles: []
  "/v1/keys/{id}":
    get:
      summary: Read a key
      operationId: get_key
      parameters:
      - name: id
        in: path
        description: The key's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The key.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Key"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read a key.

        Roles: `admin`.
      tags:
      - keys
      x-capability: keys
      x-roles: []
  "/v1/keys/{id}/revoke":
    post:
      summary: Revoke a key
      description: |-
        Its next request is refused, on every process.

        Roles: `admin`.
      operationId: revoke_key
      parameters:
      - name: id
        in: path
        description: The key's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Expecting"
              - type: "null"
      responses:
        "200":
          description: The key.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Key"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - keys
      x-capability: keys
      x-roles: []
  "/v1/keys/{id}/expire":
    post:
      summary: Expire a key
      description: |-
        Brings the expiry forward, as when rotating keys with an overlap. It never extends a key's life.

        Roles: `admin`.
      operationId: expire_key
      parameters:
      - name: id
        in: path
        description: The key's id.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/ExpireKey"
              - type: "null"
      responses:
        "200":
          description: The key.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Key"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/IdempotencyConflictOrVersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - keys
      x-capability: keys
      x-roles: []
  /v1/sign-in:
    get:
      summary: Read the sign-in settings
      operationId: get_sign_in
      responses:
        "200":
          description: The settings.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SignInSettings"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read the sign-in settings.

        Roles: `admin`.
      tags:
      - sign-in
      x-capability: sign-in
      x-roles: []
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
    put:
      summary: Set up signing in with OpenID Connect
      description: |-
        The provider must answer. Any change ends every sign-in.

        Roles: `admin`.
      operationId: save_sign_in
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SaveSignIn"
        required: true
      responses:
        "200":
          description: The settings.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SignInSettings"
        "201":
          description: The first settings.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SignInSettings"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "502":
          $ref: "#/components/responses/SourceUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - sign-in
      x-capability: sign-in
      x-roles: []
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
    delete:
      summary: Turn signing in off
      description: |-
        Every sign-in ends. Keys are not touched.

        Roles: `admin`.
      operationId: delete_sign_in
      parameters:
      - name: expected_version
        in: query
        description: Refuses the request unless the record is at this version.
        required: false
        schema:
          type: integer
          format: int32
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "204":
          description: Deleted.
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - sign-in
      x-capability: sign-in
      x-roles: []
  /v1/audit-log:
    get:
      summary: List who changed what
      description: |-
        Changes to keys, credentials, bindings, policy and the other definitions, and each decision, expiry, settlement and change sent.

        Roles: `admin`.
      operationId: list_audit_entries
      parameters:
      - name: principal
        in: query
        required: false
        schema:
          type: string
      - name: capability
        in: query
        description: Such as `keys`, `bindings`, `deployments` or `credentials`.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many records to return. The default is 50.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 200
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: q
        in: query
        description: >-
          Words to look for, or a record's id. Each word must be found, in any letter
          case.
        required: false
        schema:
          type: string
      - name: order
        in: query
        description: Which come first.
        required: false
        schema:
          type: string
          enum:
          - newest
          - oldest
      - name: total
        in: query
        description: Whether to count the records too.
        required: false
        schema:
          type: boolean
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: Entries, newest first.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page_AuditEntry"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - audit-log
      x-capability: audit-log
      x-roles: []
  /v1/audit-log/export:
    get:
      summary: Export the audit log
      description: |-
        One JSON entry a line, oldest first, with signed checkpoints among them and one at the end. `countersign audit verify`
        checks it. On Lambda it comes in parts: until a line has `"checkpoint": "end"`, ask again with `after`.

        Roles: `admin`.
      operationId: export_audit_log
      parameters:
      - name: after
        in: query
        description: Carries on an export that stopped after the line with this `seq`.
        required: false
        schema:
          type: integer
          format: int64
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: JSON Lines.
          content:
            text/plain:
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - audit-log
      x-capability: audit-log
      x-roles: []
  /v1/audit-log/public-key:
    get:
      summary: Read the key that checks an export
      description: |-
        Give it to your auditors by another way than the export. A rotation of the master key does not change it.

        Roles: `admin`, `viewer`.
      operationId: get_audit_public_key
      responses:
        "200":
          description: The key.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AuditPublicKey"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - audit-log
      x-capability: audit-log
      x-roles:
      - viewer
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
  /v1/overview:
    get:
      summary: Read an overview
      description: |-
        What waits on a person, how long decisions take, and Runs by day.

        Roles: `admin`, `viewer`.
      operationId: get_overview
      parameters:
      - name: days
        in: query
        description: How many, with today. The default is 14.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 31
          minimum: 1
      - name: time_zone
        in: query
        description: Whose days they are, as in `Europe/Lisbon`. The default is UTC.
        required: false
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "200":
          description: The overview.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Overview"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - overview
      x-capability: overview
      x-roles:
      - viewer
  /v1/retention:
    get:
      summary: Read the tenant's retention
      operationId: get_retention
      responses:
        "200":
          description: The retention.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Retention"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Read the tenant's retention.

        Roles: `admin`, `viewer`.
      tags:
      - retention
      x-capability: retention
      x-roles:
      - viewer
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
    put:
      summary: Set the tenant's retention
      description: |-
        What is already older is deleted within a minute or so, and cannot be brought back.

        Roles: `admin`.
      operationId: save_retention
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SaveRetention"
        required: true
      responses:
        "200":
          description: The retention.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Retention"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "409":
          $ref: "#/components/responses/VersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - retention
      x-capability: retention
      x-roles: []
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
  "/v1/principals/{principal}":
    delete:
      summary: Delete a principal's data
      description: |-
        Their logins, cards and usage go at once. A job cancels their unfinished Runs and deletes their
        Sessions: it is done when `GET /v1/sessions?owner=…` is empty. Their keys are not revoked.

        Roles: `admin`.
      operationId: erase_principal
      parameters:
      - name: principal
        in: path
        description: Such as `customer:42`.
        required: true
        schema:
          type: string
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
      responses:
        "202":
          description: The deletion has begun.
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/VersionConflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      tags:
      - retention
      x-capability: retention
      x-roles: []
  /v1/support/capabilities:
    get:
      summary: List what this installation offers
      operationId: get_capabilities
      responses:
        "200":
          description: The capabilities.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Capabilities"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        List what this installation offers.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - support
      x-capability: support
      x-roles:
      - approver
      - member
      - viewer
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
  /v1/me:
    get:
      summary: Say who the key speaks for
      operationId: get_caller
      responses:
        "200":
          description: The caller.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Caller"
        "400":
          $ref: "#/components/responses/Malformed"
        "401":
          $ref: "#/components/responses/InvalidKey"
        "403":
          $ref: "#/components/responses/DisabledTenancyOrForbidden"
        "429":
          $ref: "#/components/responses/RateLimited"
        "500":
          $ref: "#/components/responses/Internal"
        "501":
          $ref: "#/components/responses/CapabilityUnavailable"
        "503":
          $ref: "#/components/responses/Unavailable"
      description: |-
        Say who the key speaks for.

        Roles: `admin`, `approver`, `member`, `viewer`.
      tags:
      - support
      x-capability: support
      x-roles:
      - approver
      - member
      - viewer
      parameters:
      - $ref: "#/components/parameters/Version"
      - $ref: "#/components/parameters/OnBehalfOf"
components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
  parameters:
    Version:
      name: countersign-version
      in: header
      required: true
      description: The API's version. `checkfu-version` is accepted in its place.
      schema:
        type: string
        enum:
        - "2026-08-27"
        default: "2026-08-27"
    OnBehalfOf:
      name: countersign-on-behalf-of
      in: header
      description: A principal that the key's `acts_for` covers.
      schema:
        type: string
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: "The same request again gives the same resource, with the header `idempotent-replayed: true`."
      schema:
        type: string
        minLength: 1
        maxLength: 255
  responses:
    AmbiguousReference:
      description: "`clawhub.ambiguous_reference`: Several publishers have this slug. Use the form @owner/slug."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            clawhub.ambiguous_reference:
              value:
                error:
                  type: clawhub.ambiguous_reference
                  code: ambiguous_reference
                  message: Several publishers have this slug. Use the form @owner/slug.
                  more: http://127.0.0.1:8080/docs/errors#clawhub-ambiguous-reference
    BudgetExceededOrRateLimited:
      description: |-
        `budget.exceeded`: A budget is spent. Raise it, or wait for its next period.

        `rate.limited`: Too many requests. Retry after the time in the Retry-After header.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            budget.exceeded:
              value:
                error:
                  type: budget.exceeded
                  message: A budget is spent. Raise it, or wait for its next period.
                  more: http://127.0.0.1:8080/docs/errors#budget-exceeded
            rate.limited:
              value:
                error:
                  type: rate.limited
                  message: Too many requests. Retry after the time in the Retry-After header.
                  more: http://127.0.0.1:8080/docs/errors#rate-limited
    CapabilityUnavailable:
      description: "`capability.unavailable`: This installation does not offer the operation. GET /v1/support/capabilities says why."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            capability.unavailable:
              value:
                error:
                  type: capability.unavailable
                  message: >-
                    This installation does not offer the operation. GET /v1/support/capabilities
                    says why.
                  more: http://127.0.0.1:8080/docs/errors#capability-unavailable
    ClawhubCanceled:
      description: "`clawhub.canceled`: The server had to stop before the registry answered. Retry."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            clawhub.canceled:
              value:
                error:
                  type: clawhub.canceled
                  code: canceled
                  message: The server had to stop before the registry answered. Retry.
                  more: http://127.0.0.1:8080/docs/errors#clawhub-canceled
    ClawhubCanceledOrClawhubUnavailable:
      description: |-
        `clawhub.canceled`: The server had to stop before the registry answered. Retry.

        `clawhub.unavailable`: The registry gave no usable answer. Retry later.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            clawhub.canceled:
              value:
                error:
                  type: clawhub.canceled
                  code: canceled
                  message: The server had to stop before the registry answered. Retry.
                  more: http://127.0.0.1:8080/docs/errors#clawhub-canceled
            clawhub.unavailable:
              value:
                error:
                  type: clawhub.unavailable
                  code: unavailable
                  message: The registry gave no usable answer. Retry later.
                  more: http://127.0.0.1:8080/docs/errors#clawhub-unavailable
    DisabledTenancyOrForbidden:
      description: |-
        `auth.disabled_tenancy`: The operator has disabled this tenant. Ask them to enable it.

        `auth.forbidden`: The key or its principal may not do this. The message says what is needed.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            auth.disabled_tenancy:
              value:
                error:
                  type: auth.disabled_tenancy
                  message: The operator has disabled this tenant. Ask them to enable it.
                  more: http://127.0.0.1:8080/docs/errors#auth-disabled-tenancy
            auth.forbidden:
              value:
                error:
                  type: auth.forbidden
                  message: The key or its principal may not do this. The message says what is needed.
                  more: http://127.0.0.1:8080/docs/errors#auth-forbidden
    DisabledTenancyOrForbiddenOrPolicyRefused:
      description: |-
        `auth.disabled_tenancy`: The operator has disabled this tenant. Ask them to enable it.

        `auth.forbidden`: The key or its principal may not do this. The message says what is needed.

        `policy.refused`: Policy denies the request. The message gives the rule's reason.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            auth.disabled_tenancy:
              value:
                error:
                  type: auth.disabled_tenancy
                  message: The operator has disabled this tenant. Ask them to enable it.
                  more: http://127.0.0.1:8080/docs/errors#auth-disabled-tenancy
            auth.forbidden:
              value:
                error:
                  type: auth.forbidden
                  message: The key or its principal may not do this. The message says what is needed.
                  more: http://127.0.0.1:8080/docs/errors#auth-forbidden
            policy.refused:
              value:
                error:
                  type: policy.refused
                  message: Policy denies the request. The message gives the rule's reason.
                  more: http://127.0.0.1:8080/docs/errors#policy-refused
    IdempotencyConflict:
      description: "`validation.idempotency_conflict`: This Idempotency-Key was used for a different request. Use a new key."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            validation.idempotency_conflict:
              value:
                error:
                  type: validation.idempotency_conflict
                  message: This Idempotency-Key was used for a different request. Use a new key.
                  more: http://127.0.0.1:8080/docs/errors#validation-idempotency-conflict
    IdempotencyConflictOrStateConflict:
      description: |-
        `validation.idempotency_conflict`: This Idempotency-Key was used for a different request. Use a new key.

        `validation.state_conflict`: The record's present state rules the request out. The message gives that state.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            validation.idempotency_conflict:
              value:
                error:
                  type: validation.idempotency_conflict
                  message: This Idempotency-Key was used for a different request. Use a new key.
                  more: http://127.0.0.1:8080/docs/errors#validation-idempotency-conflict
            validation.state_conflict:
              value:
                error:
                  type: validation.state_conflict
                  message: The record's present state rules the request out. The message gives that state.
                  more: http://127.0.0.1:8080/docs/errors#validation-state-conflict
    IdempotencyConflictOrVersionConflict:
      description: |-
        `validation.idempotency_conflict`: This Idempotency-Key was used for a different request. Use a new key.

        `validation.version_conflict`: The record is not at the version or digest that was sent. Read it again and retry.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            validation.idempotency_conflict:
              value:
                error:
                  type: validation.idempotency_conflict
                  message: This Idempotency-Key was used for a different request. Use a new key.
                  more: http://127.0.0.1:8080/docs/errors#validation-idempotency-conflict
            validation.version_conflict:
              value:
                error:
                  type: validation.version_conflict
                  message: >-
                    The record is not at the version or digest that was sent. Read it again and
                    retry.
                  more: http://127.0.0.1:8080/docs/errors#validation-version-conflict
    IdempotencyConflictOrVersionConflictOrAmbiguousReference:
      description: |-
        `validation.idempotency_conflict`: This Idempotency-Key was used for a different request. Use a new key.

        `validation.version_conflict`: The record is not at the version or digest that was sent. Read it again and retry.

        `clawhub.ambiguous_reference`: Several publishers have this slug. Use the form @owner/slug.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            validation.idempotency_conflict:
              value:
                error:
                  type: validation.idempotency_conflict
                  message: This Idempotency-Key was used for a different request. Use a new key.
                  more: http://127.0.0.1:8080/docs/errors#validation-idempotency-conflict
            validation.version_conflict:
              value:
                error:
                  type: validation.version_conflict
                  message: >-
                    The record is not at the version or digest that was sent. Read it again and
                    retry.
                  more: http://127.0.0.1:8080/docs/errors#validation-version-conflict
            clawhub.ambiguous_reference:
              value:
                error:
                  type: clawhub.ambiguous_reference
                  code: ambiguous_reference
                  message: Several publishers have this slug. Use the form @owner/slug.
                  more: http://127.0.0.1:8080/docs/errors#clawhub-ambiguous-reference
    IdempotencyConflictOrVersionConflictOrPinnedOrLocallyModifiedOrAmbiguousReference:
      description: |-
        `validation.idempotency_conflict`: This Idempotency-Key was used for a different request. Use a new key.

        `validation.version_conflict`: The record is not at the version or digest that was sent. Read it again and retry.

        `clawhub.pinned`: The installed Skill is pinned. Unpin it first.

        `clawhub.locally_modified`: The stored files are not those that were installed. Install again with `force`: true.

        `clawhub.ambiguous_reference`: Several publishers have this slug. Use the form @owner/slug.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            validation.idempotency_conflict:
              value:
                error:
                  type: validation.idempotency_conflict
                  message: This Idempotency-Key was used for a different request. Use a new key.
                  more: http://127.0.0.1:8080/docs/errors#validation-idempotency-conflict
            validation.version_conflict:
              value:
                error:
                  type: validation.version_conflict
                  message: >-
                    The record is not at the version or digest that was sent. Read it again and
                    retry.
                  more: http://127.0.0.1:8080/docs/errors#validation-version-conflict
            clawhub.pinned:
              value:
                error:
                  type: clawhub.pinned
                  code: pinned
                  message: The installed Skill is pinned. Unpin it first.
                  more: http://127.0.0.1:8080/docs/errors#clawhub-pinned
            clawhub.locally_modified:
              value:
                error:
                  type: clawhub.locally_modified
                  code: locally_modified
                  message: "The stored files are not those that were installed. Install again with `force`: true."
                  more: http://127.0.0.1:8080/docs/errors#clawhub-locally-modified
            clawhub.ambiguous_reference:
              value:
                error:
                  type: clawhub.ambiguous_reference
                  code: ambiguous_reference
                  message: Several publishers have this slug. Use the form @owner/slug.
                  more: http://127.0.0.1:8080/docs/errors#clawhub-ambiguous-reference
    IdempotencyConflictOrVersionConflictOrStateConflict:
      description: |-
        `validation.idempotency_conflict`: This Idempotency-Key was used for a different request. Use a new key.

        `validation.version_conflict`: The record is not at the version or digest that was sent. Read it again and retry.

        `validation.state_conflict`: The record's present state rules the request out. The message gives that state.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            validation.idempotency_conflict:
              value:
                error:
                  type: validation.idempotency_conflict
                  message: This Idempotency-Key was used for a different request. Use a new key.
                  more: http://127.0.0.1:8080/docs/errors#validation-idempotency-conflict
            validation.version_conflict:
              value:
                error:
                  type: validation.version_conflict
                  message: >-
                    The record is not at the version or digest that was sent. Read it again and
                    retry.
                  more: http://127.0.0.1:8080/docs/errors#validation-version-conflict
            validation.state_conflict:
              value:
                error:
                  type: validation.state_conflict
                  message: The record's present state rules the request out. The message gives that state.
                  more: http://127.0.0.1:8080/docs/errors#validation-state-conflict
    IdempotencyConflictOrVersionConflictOrStateConflictOrPinnedOrLocallyModifiedOrAmbiguousReference:
      description: |-
        `validation.idempotency_conflict`: This Idempotency-Key was used for a different request. Use a new key.

        `validation.version_conflict`: The record is not at the version or digest that was sent. Read it again and retry.

        `validation.state_conflict`: The record's present state rules the request out. The message gives that state.

        `clawhub.pinned`: The installed Skill is pinned. Unpin it first.

        `clawhub.locally_modified`: The stored files are not those that were installed. Install again with `force`: true.

        `clawhub.ambiguous_reference`: Several publishers have this slug. Use the form @owner/slug.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            validation.idempotency_conflict:
              value:
                error:
                  type: validation.idempotency_conflict
                  message: This Idempotency-Key was used for a different request. Use a new key.
                  more: http://127.0.0.1:8080/docs/errors#validation-idempotency-conflict
            validation.version_conflict:
              value:
                error:
                  type: validation.version_conflict
                  message: >-
                    The record is not at the version or digest that was sent. Read it again and
                    retry.
                  more: http://127.0.0.1:8080/docs/errors#validation-version-conflict
            validation.state_conflict:
              value:
                error:
                  type: validation.state_conflict
                  message: The record's present state rules the request out. The message gives that state.
                  more: http://127.0.0.1:8080/docs/errors#validation-state-conflict
            clawhub.pinned:
              value:
                error:
                  type: clawhub.pinned
                  code: pinned
                  message: The installed Skill is pinned. Unpin it first.
                  more: http://127.0.0.1:8080/docs/errors#clawhub-pinned
            clawhub.locally_modified:
              value:
                error:
                  type: clawhub.locally_modified
                  code: locally_modified
                  message: "The stored files are not those that were installed. Install again with `force`: true."
                  more: http://127.0.0.1:8080/docs/errors#clawhub-locally-modified
            clawhub.ambiguous_reference:
              value:
                error:
                  type: clawhub.ambiguous_reference
                  code: ambiguous_reference
                  message: Several publishers have this slug. Use the form @owner/slug.
                  more: http://127.0.0.1:8080/docs/errors#clawhub-ambiguous-reference
    Internal:
      description: "`runtime.internal`: A fault in the server. Its log has the cause."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            runtime.internal:
              value:
                error:
                  type: runtime.internal
                  message: A fault in the server. Its log has the cause.
                  more: http://127.0.0.1:8080/docs/errors#runtime-internal
    InvalidKey:
      description: "`auth.invalid_key`: The bearer key is missing, unknown, revoked or expired. Send a current one."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            auth.invalid_key:
              value:
                error:
                  type: auth.invalid_key
                  message: The bearer key is missing, unknown, revoked or expired. Send a current one.
                  more: http://127.0.0.1:8080/docs/errors#auth-invalid-key
    Malformed:
      description: "`validation.malformed`: A header, parameter or field is missing, unknown or invalid. The message names it."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            validation.malformed:
              value:
                error:
                  type: validation.malformed
                  message: >-
                    A header, parameter or field is missing, unknown or invalid. The message names
                    it.
                  more: http://127.0.0.1:8080/docs/errors#validation-malformed
    NoEligibleModel:
      description: "`model.no_eligible_model`: The model routing profile does not exist, or none of its models can take the request. The message says which."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            model.no_eligible_model:
              value:
                error:
                  type: model.no_eligible_model
                  message: >-
                    The model routing profile does not exist, or none of its models can take the
                    request. The message says which.
                  more: http://127.0.0.1:8080/docs/errors#model-no-eligible-model
    NotFound:
      description: "`validation.not_found`: There is no such route, or no such record that this key can see."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            validation.not_found:
              value:
                error:
                  type: validation.not_found
                  message: There is no such route, or no such record that this key can see.
                  more: http://127.0.0.1:8080/docs/errors#validation-not-found
    NotFoundOrNotOnClawhub:
      description: |-
        `validation.not_found`: There is no such route, or no such record that this key can see.

        `clawhub.not_found`: The Skill, version or file is not in the registry, or is not installed.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            validation.not_found:
              value:
                error:
                  type: validation.not_found
                  message: There is no such route, or no such record that this key can see.
                  more: http://127.0.0.1:8080/docs/errors#validation-not-found
            clawhub.not_found:
              value:
                error:
                  type: clawhub.not_found
                  code: not_found
                  message: The Skill, version or file is not in the registry, or is not installed.
                  more: http://127.0.0.1:8080/docs/errors#clawhub-not-found
    NotOnClawhub:
      description: "`clawhub.not_found`: The Skill, version or file is not in the registry, or is not installed."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            clawhub.not_found:
              value:
                error:
                  type: clawhub.not_found
                  code: not_found
                  message: The Skill, version or file is not in the registry, or is not installed.
                  more: http://127.0.0.1:8080/docs/errors#clawhub-not-found
    RateLimited:
      description: "`rate.limited`: Too many requests. Retry after the time in the Retry-After header."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            rate.limited:
              value:
                error:
                  type: rate.limited
                  message: Too many requests. Retry after the time in the Retry-After header.
                  more: http://127.0.0.1:8080/docs/errors#rate-limited
    ReviewRequired:
      description: "`review.required`: A person must read the upgrade plan's findings first. Then send `reviewed`: true."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            review.required:
              value:
                error:
                  type: review.required
                  message: "A person must read the upgrade plan's findings first. Then send `reviewed`: true."
                  more: http://127.0.0.1:8080/docs/errors#review-required
    SourceUnavailable:
      description: "`source.unavailable`: A git repository, MCP server or OpenAPI document could not be read. The message says what it answered."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            source.unavailable:
              value:
                error:
                  type: source.unavailable
                  message: >-
                    A git repository, MCP server or OpenAPI document could not be read. The message
                    says what it answered.
                  more: http://127.0.0.1:8080/docs/errors#source-unavailable
    StateConflict:
      description: "`validation.state_conflict`: The record's present state rules the request out. The message gives that state."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            validation.state_conflict:
              value:
                error:
                  type: validation.state_conflict
                  message: The record's present state rules the request out. The message gives that state.
                  more: http://127.0.0.1:8080/docs/errors#validation-state-conflict
    StateConflictOrPinnedOrLocallyModifiedOrAmbiguousReference:
      description: |-
        `validation.state_conflict`: The record's present state rules the request out. The message gives that state.

        `clawhub.pinned`: The installed Skill is pinned. Unpin it first.

        `clawhub.locally_modified`: The stored files are not those that were installed. Install again with `force`: true.

        `clawhub.ambiguous_reference`: Several publishers have this slug. Use the form @owner/slug.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            validation.state_conflict:
              value:
                error:
                  type: validation.state_conflict
                  message: The record's present state rules the request out. The message gives that state.
                  more: http://127.0.0.1:8080/docs/errors#validation-state-conflict
            clawhub.pinned:
              value:
                error:
                  type: clawhub.pinned
                  code: pinned
                  message: The installed Skill is pinned. Unpin it first.
                  more: http://127.0.0.1:8080/docs/errors#clawhub-pinned
            clawhub.locally_modified:
              value:
                error:
                  type: clawhub.locally_modified
                  code: locally_modified
                  message: "The stored files are not those that were installed. Install again with `force`: true."
                  more: http://127.0.0.1:8080/docs/errors#clawhub-locally-modified
            clawhub.ambiguous_reference:
              value:
                error:
                  type: clawhub.ambiguous_reference
                  code: ambiguous_reference
                  message: Several publishers have this slug. Use the form @owner/slug.
                  more: http://127.0.0.1:8080/docs/errors#clawhub-ambiguous-reference
    TooLarge:
      description: "`validation.too_large`: The request passes a size limit. The message gives the limit."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            validation.too_large:
              value:
                error:
                  type: validation.too_large
                  message: The request passes a size limit. The message gives the limit.
                  more: http://127.0.0.1:8080/docs/errors#validation-too-large
    Unavailable:
      description: "`runtime.unavailable`: The database did not answer, or the server is overloaded. Retry with the same Idempotency-Key."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            runtime.unavailable:
              value:
                error:
                  type: runtime.unavailable
                  message: >-
                    The database did not answer, or the server is overloaded. Retry with the same
                    Idempotency-Key.
                  more: http://127.0.0.1:8080/docs/errors#runtime-unavailable
    VerificationFailed:
      description: "`clawhub.verification_failed`: The registry's verdict is not a pass, or the files do not bear it out. Nothing was installed."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            clawhub.verification_failed:
              value:
                error:
                  type: clawhub.verification_failed
                  code: verification_failed
                  message: >-
                    The registry's verdict is not a pass, or the files do not bear it out. Nothing
                    was installed.
                  more: http://127.0.0.1:8080/docs/errors#clawhub-verification-failed
    VersionConflict:
      description: "`validation.version_conflict`: The record is not at the version or digest that was sent. Read it again and retry."
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            validation.version_conflict:
              value:
                error:
                  type: validation.version_conflict
                  message: >-
                    The record is not at the version or digest that was sent. Read it again and
                    retry.
                  more: http://127.0.0.1:8080/docs/errors#validation-version-conflict
    VersionConflictOrStateConflict:
      description: |-
        `validation.version_conflict`: The record is not at the version or digest that was sent. Read it again and retry.

        `validation.state_conflict`: The record's present state rules the request out. The message gives that state.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            validation.version_conflict:
              value:
                error:
                  type: validation.version_conflict
                  message: >-
                    The record is not at the version or digest that was sent. Read it again and
                    retry.
                  more: http://127.0.0.1:8080/docs/errors#validation-version-conflict
            validation.state_conflict:
              value:
                error:
                  type: validation.state_conflict
                  message: The record's present state rules the request out. The message gives that state.
                  more: http://127.0.0.1:8080/docs/errors#validation-state-conflict
    VersionConflictOrStateConflictOrPinnedOrLocallyModifiedOrAmbiguousReference:
      description: |-
        `validation.version_conflict`: The record is not at the version or digest that was sent. Read it again and retry.

        `validation.state_conflict`: The record's present state rules the request out. The message gives that state.

        `clawhub.pinned`: The installed Skill is pinned. Unpin it first.

        `clawhub.locally_modified`: The stored files are not those that were installed. Install again with `force`: true.

        `clawhub.ambiguous_reference`: Several publishers have this slug. Use the form @owner/slug.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/ErrorResponse"
          examples:
            validation.version_conflict:
              value:
                error:
                  type: validation.version_conflict
                  message: >-
                    The record is not at the version or digest that was sent. Read it again and
                    retry.
                  more: http://127.0.0.1:8080/docs/errors#validation-version-conflict
            validation.state_conflict:
              value:
                error:
                  type: validation.state_conflict
                  message: The record's present state rules the request out. The message gives that state.
                  more: http://127.0.0.1:8080/docs/errors#validation-state-conflict
            clawhub.pinned:
              value:
                error:
                  type: clawhub.pinned
                  code: pinned
                  message: The installed Skill is pinned. Unpin it first.
                  more: http://127.0.0.1:8080/docs/errors#clawhub-pinned
            clawhub.locally_modified:
              value:
                error:
                  type: clawhub.locally_modified
                  code: locally_modified
                  message: "The stored files are not those that were installed. Install again with `force`: true."
                  more: http://127.0.0.1:8080/docs/errors#clawhub-locally-modified
            clawhub.ambiguous_reference:
              value:
                error:
                  type: clawhub.ambiguous_reference
                  code: ambiguous_reference
                  message: Several publishers have this slug. Use the form @owner/slug.
                  more: http://127.0.0.1:8080/docs/errors#clawhub-ambiguous-reference
  schemas:
    Action:
      type: object
      required:
      - description
      - effect
      properties:
        description:
          type: string
        summary:
          type:
          - string
          - "null"
          description: >-
            A line for reviewers, with CEL in braces over `arguments`, `evidence`,
            `context` and `principal`.
        effect:
          $ref: "#/components/schemas/Effect"
        idempotency:
          $ref: "#/components/schemas/Idempotency"
        input_schema:
          type: object
          description: A JSON Schema. The default takes no arguments.
        output_schema:
          type:
          - object
          - "null"
        output_fields:
          type: array
          items:
            type: string
          description: >-
            The only fields of its output that are kept, as paths such as `/user/login`. A
            path passes through lists.
        timeout_seconds:
          type:
          - integer
          - "null"
          format: int32
          minimum: 0
        untrusted_output:
          type: boolean
          description: Whether the result may hold text from strangers, which taints the Session.
        requires_evidence:
          type: array
          items:
            $ref: "#/components/schemas/Evidence"
        compensation:
          oneOf:
          - $ref: "#/components/schemas/Compensation"
          - type: "null"
        reconcile:
          oneOf:
          - $ref: "#/components/schemas/Reconcile"
          - type: "null"
        imported:
          type: boolean
          description: |-
            Says that the service wrote the schemas, so that their defaults are its own and are never added.
            That holds without it for an MCP tool, and for the source of an import.
        http:
          oneOf:
          - $ref: "#/components/schemas/HttpAction"
            description: An action has this, `mcp` or `runner`, except in built-in Skills.
          - type: "null"
        mcp:
          oneOf:
          - $ref: "#/components/schemas/McpAction"
          - type: "null"
        runner:
          oneOf:
          - $ref: "#/components/schemas/RunnerAction"
          - type: "null"
      additionalProperties: false
    ActionCall:
      type: object
      required:
      - id
      - run
      - session
      - deployment
      - deployment_revision
      - principal
      - turn
      - status
      - binding
      - action
      - idempotency
      - arguments
      - tainted
      - simulated
      - attempts
      - created_at
      - updated_at
      properties:
        id:
          type: string
        run:
          type: string
        session:
          type: string
        deployment:
          type: string
        deployment_revision:
          type: string
          description: Identifies the policy and bindings that admitted it.
        principal:
          type: string
          description: The Run's requester.
        turn:
          type: integer
          format: int32
          description: The Turn that proposed it, from 1.
          minimum: 0
        status:
          $ref: "#/components/schemas/ActionCallStatus"
        binding:
          type: string
        action:
          type: string
        skill:
          oneOf:
          - $ref: "#/components/schemas/SkillRef"
            description: Null if the proposal named no granted action.
          - type: "null"
        binding_version:
          type:
          - integer
          - "null"
          format: int32
        effect:
          oneOf:
          - $ref: "#/components/schemas/Effect"
          - type: "null"
        idempotency:
          $ref: "#/components/schemas/Idempotency"
        arguments:
          type: object
          description: "As admitted: with defaults and fixed arguments."
        original_arguments:
          type:
          - object
          - "null"
          description: What was admitted first, if a reviewer then edited it.
        raw_arguments:
          type:
          - string
          - "null"
          description: What the model wrote, if that was not a JSON object.
        digest:
          type:
          - string
          - "null"
          description: >-
            Covers the arguments and the action, and the Skill's and the binding's versions
            as it was admitted.
        request:
          oneOf:
          - $ref: "#/components/schemas/HttpRequest"
          - type: "null"
        pool:
          type:
          - string
          - "null"
          description: The Runners that execute it, if any do.
        executor:
          $ref: "#/components/schemas/Executor"
          description: Who claims it, if it has a `pool`.
        scripts:
          oneOf:
          - $ref: "#/components/schemas/SkillRef"
            description: The Skill whose files its Runner is given.
          - type: "null"
        claims:
          type: array
          items:
            $ref: "#/components/schemas/ClaimRecord"
          description: Each time that a Runner took it, oldest first.
        policy_decision:
          oneOf:
          - $ref: "#/components/schemas/PolicyDecision"
            description: What policy said. Null if the proposal did not get that far.
          - type: "null"
        counted:
          type: array
          items:
            $ref: "#/components/schemas/Counted"
          description: What it adds to the policy's counters, unless it definitely did not happen.
        observed:
          oneOf:
          - $ref: "#/components/schemas/Observed"
            description: Set if it was let through by a deployment that only observes.
          - type: "null"
        tainted:
          type: boolean
          description: Whether the Session was tainted when the call was proposed.
        approval:
          type:
          - string
          - "null"
        waits_for:
          oneOf:
          - $ref: "#/components/schemas/Wake"
            description: Set while the call is parked on something other than an approval.
          - type: "null"
        children:
          type: array
          items:
            $ref: "#/components/schemas/ChildRun"
          description: The Runs that it forked or delegated.
        compensates:
          type:
          - string
          - "null"
          description: The call that this one undoes.
        items_left:
          type: integer
          format: int32
          description: "For an undo with `for_each`: how many items are left after this one."
          minimum: 0
        items_undone:
          type: integer
          format: int32
          description: How many of its items an undo with `for_each` has taken back.
          minimum: 0
        verifies:
          type:
          - string
          - "null"
          description: The call whose evidence this read repeats. The model is not told of it.
        verified_by:
          type: array
          items:
            type: string
          description: The latest reads that repeated its evidence since it was approved.
        simulated:
          type: boolean
          description: True if it was never sent, and only said to have succeeded, in a trial.
        attempts:
          type: integer
          format: int32
          description: How many times it was handed to a worker to send.
          minimum: 0
        send_by:
          type:
          - string
          - "null"
          format: date-time
          description: A worker that has not sent the call by this time never will.
        settle_after:
          type:
          - string
          - "null"
          format: date-time
          description: Until this time, only the worker that sent the call may record its outcome.
        sent_at:
          type:
          - string
          - "null"
          format: date-time
          description: When it was first handed to a worker or a Runner.
        settlement:
          oneOf:
          - $ref: "#/components/schemas/Settlement"
            description: Set once a person, or its action's `reconcile`, has found out what became of it.
          - type: "null"
        reconciliation:
          oneOf:
          - $ref: "#/components/schemas/Reconciliation"
          - type: "null"
        reconciles:
          type:
          - string
          - "null"
          description: The call that this read is to find out about.
        after_restore:
          oneOf:
          - $ref: "#/components/schemas/AfterRestore"
          - type: "null"
        output: {}
        images:
          type: array
          items:
            $ref: "#/components/schemas/Artifact"
          description: The images in its result, which a model is shown.
        warning:
          type:
          - string
          - "null"
          description: Something to know about a successful call's output, such as that it was cut.
        error:
          oneOf:
          - $ref: "#/components/schemas/Failure"
          - type: "null"
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
      examples:
      - id: call_01a2aef58cc5716e92376c275ba6c81f
        run: run_01a2aef58c9c7166abceb8b8b646f8c8
        session: sess_01a2aef58c9b71109a1793f5617a8e7c
        deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
        deployment_revision: rev_01a2aef421897596b7337752e81b10fc
        principal: user:dev
        turn: 2
        status: succeeded
        binding: payments
        action: refund
        skill:
          id: payments
          source: local
          version: 1
        binding_version: 1
        effect: write
        idempotency: none
        arguments:
          order_id: "7"
          cents: 4200
        original_arguments: null
        raw_arguments: null
        digest: f233a4e91a726004a0d4489f57c45135ec287453c68aa7e6059c9057a24ebe89
        request:
          method: POST
          url: https://pay.example.com/orders/7/refunds
          headers:
            content-type: application/json
            idempotency-key: call_01a2aef58cc5716e92376c275ba6c81f
          body: "{\"cents\":4200}"
          auth:
            credential: payments-key
        policy_decision: require_approval
        tainted: false
        approval: apr_01a2aef58cc972b299951d3ba4cf9a2c
        compensates: null
        simulated: false
        attempts: 1
        send_by: "2026-12-25T20:47:42.714648Z"
        settle_after: "2026-12-25T20:48:12.714648Z"
        output:
          id: re_00c7935b
          order_id: "7"
          cents: 4200
        warning: null
        error: null
        created_at: "2026-12-25T20:47:37.673335Z"
        updated_at: "2026-12-25T20:47:37.733644Z"
    ActionCallStatus:
      type: string
      enum:
      - ready
      - waiting_for_approval
      - denied
      - running
      - succeeded
      - failed
      - canceled
      - compensating
      - compensated
    ActionOverride:
      type: object
      properties:
        effect:
          oneOf:
          - $ref: "#/components/schemas/Effect"
          - type: "null"
        untrusted_output:
          type:
          - boolean
          - "null"
        idempotency:
          oneOf:
          - $ref: "#/components/schemas/Idempotency"
          - type: "null"
        timeout_seconds:
          type:
          - integer
          - "null"
          format: int32
          minimum: 0
        requires_evidence:
          type:
          - array
          - "null"
          items:
            $ref: "#/components/schemas/Evidence"
        compensation:
          oneOf:
          - $ref: "#/components/schemas/Compensation"
          - type: "null"
        reconcile:
          oneOf:
          - $ref: "#/components/schemas/Reconcile"
          - type: "null"
        summary:
          type:
          - string
          - "null"
        output_fields:
          type:
          - array
          - "null"
          items:
            type: string
      additionalProperties: false
    Adoption:
      type: object
      required:
      - skill_id
      - skill_version
      - observed_at
      properties:
        skill_id:
          type: string
        skill_version:
          type: integer
          format: int32
        observed_at:
          type: string
          format: date-time
        benefit:
          oneOf:
          - $ref: "#/components/schemas/SkillBenefit"
            description: What the latest evaluation of all its cases found, with nothing changed.
          - type: "null"
    AfterRestore:
      type: object
      description: Marks a change that may have been sent in history that the database has lost.
      required:
      - restored_at
      - predates
      - cleared
      properties:
        restored_at:
          type: string
          format: date-time
        predates:
          type: boolean
          description: >-
            Whether the call is from before. Otherwise its twin in the lost history had
            another id.
        cleared:
          type: boolean
          description: Whether a read has since shown that it was not sent.
    AgUiEvent:
      type: object
      description: One of the protocol's events, with the fields that its type has.
      required:
      - type
      properties:
        type:
          type: string
    AgUiInput:
      type: object
      description: The protocol's other fields are allowed, and ignored.
      required:
      - threadId
      - runId
      properties:
        threadId:
          type: string
          description: Picks the caller's Session with this deployment, or opens it.
        runId:
          type: string
        messages:
          type: array
          items:
            type: object
          description: With none, the answer starts with a snapshot of the thread.
      examples:
      - threadId: thread-1
        runId: run-1
        messages:
        - id: message-1
          role: user
          content: Refund order 7
    Agent:
      type: object
      required:
      - id
      - name
      - description
      - instructions
      - model_routing_profile_key
      - created_at
      - updated_at
      - version
      properties:
        id:
          type: string
        name:
          type: string
        description:
          type: string
        instructions:
          type: string
        model_routing_profile_key:
          type: string
        output_schema:
          type:
          - object
          - "null"
          description: A JSON Schema that its replies are valid against.
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
        version:
          type: integer
          format: int32
      examples:
      - id: agent_01a2aef420957310947a0115a3c941de
        name: support
        description: ""
        instructions: >-
          You work in a shop's support team. Help customers with their orders, briefly
          and kindly.
        model_routing_profile_key: default
        created_at: "2026-12-25T20:46:04.437147Z"
        updated_at: "2026-12-25T20:46:04.437147Z"
        version: 1
    AgentDraft:
      allOf:
      - $ref: "#/components/schemas/AgentDraftDesign"
      - type: object
        required:
        - id
        - status
        - prompt
        - model_routing_profile_key
        - usage
        - created_by
        - created_at
        - updated_at
        - version
        properties:
          id:
            type: string
          status:
            $ref: "#/components/schemas/AgentDraftStatus"
          prompt:
            type: string
          model_routing_profile_key:
            type: string
            description: The profile that drafts, and that the Agents will use.
          error:
            type:
            - string
            - "null"
            description: Why it `failed`.
          deployment:
            type:
            - string
            - "null"
            description: What applying it made.
          applied_by:
            type:
            - string
            - "null"
          usage:
            $ref: "#/components/schemas/Usage"
          created_by:
            type: string
          created_at:
            type: string
            format: date-time
          updated_at:
            type: string
            format: date-time
          version:
            type: integer
            format: int32
      examples:
      - id: draft_01a2aef5c4d27b0e8f3a61c95d7e4009
        status: drafted
        prompt: An Agent that refunds damaged orders.
        model_routing_profile_key: default
        name: refunds
        agents:
        - name: refunder
          role: Refunds damaged orders
          instructions: Read the order, then refund it.
        bindings:
          payments:
            skill:
              id: payments
              source: local
              version: 1
            actions:
            - get_order
            - refund
            credentials:
              api_key: payments-key
        missing:
        - A way to see photos of the damage.
        error: null
        deployment: null
        applied_by: null
        usage:
          input_tokens: 1164
          cached_input_tokens: 0
          cache_write_input_tokens: 0
          output_tokens: 103
          reasoning_output_tokens: 0
          total_tokens: 1267
        created_by: user:dev
        created_at: "2026-12-25T20:47:37.627960Z"
        updated_at: "2026-12-25T20:47:37.627960Z"
        version: 2
    AgentDraftDesign:
      type: object
      required:
      - agents
      - bindings
      - missing
      properties:
        name:
          type:
          - string
          - "null"
          description: For the deployment, and the Team if there is one.
        agents:
          type: array
          items:
            $ref: "#/components/schemas/DraftedAgent"
          description: More than one make a Team, led by the first.
        bindings:
          type: object
          description: By name.
          additionalProperties:
            $ref: "#/components/schemas/SaveBinding"
          propertyNames:
            type: string
        missing:
          type: array
          items:
            type: string
          description: Skills, credentials and decisions that the job needs and that are not there.
    AgentDraftStatus:
      type: string
      enum:
      - drafting
      - drafted
      - failed
      - applied
    AllowedSource:
      type: object
      required:
      - host
      properties:
        host:
          type: string
          description: "`example.com`, `example.com:8443` for one port only, or `*.example.com` for its subdomains."
        paths:
          type: array
          items:
            type: string
          description: Each allows itself and what is under it. The default is all.
      additionalProperties: false
    ApplyAgentDraft:
      type: object
      description: Fields left out are taken from the draft.
      properties:
        name:
          type:
          - string
          - "null"
        agents:
          type:
          - array
          - "null"
          items:
            $ref: "#/components/schemas/DraftedAgent"
        bindings:
          type:
          - object
          - "null"
          additionalProperties:
            $ref: "#/components/schemas/SaveBinding"
          propertyNames:
            type: string
        policy:
          $ref: "#/components/schemas/Policy"
          description: The model never drafts policy. The default holds every change for approval.
        limits:
          $ref: "#/components/schemas/DeploymentLimits"
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - name: refunds-prod
    Approval:
      allOf:
      - $ref: "#/components/schemas/ApprovalTerms"
      - type: object
        required:
        - id
        - status
        - action_call
        - run
        - session
        - deployment
        - requester
        - binding
        - action
        - arguments
        - digest
        - decisions
        - created_at
        - updated_at
        - version
        properties:
          id:
            type: string
          status:
            $ref: "#/components/schemas/ApprovalStatus"
          action_call:
            type: string
          run:
            type: string
          session:
            type: string
          deployment:
            type: string
          requester:
            type: string
          binding:
            type: string
          action:
            type: string
          skill:
            oneOf:
            - $ref: "#/components/schemas/SkillRef"
            - type: "null"
          effect:
            oneOf:
            - $ref: "#/components/schemas/Effect"
            - type: "null"
          summary:
            type:
            - string
            - "null"
            description: >-
              The action's `summary`, as plain text. Parts of it may come from the model or
              from strangers.
          evidence:
            type: array
            items:
              $ref: "#/components/schemas/ApprovalEvidence"
            description: What its `requires_evidence` names, as it was last read.
          supersedes:
            type:
            - string
            - "null"
            description: >-
              The approval that this one follows, because what was approved there had changed
              or could not be read.
          differences:
            type: array
            items:
              $ref: "#/components/schemas/EvidenceDifference"
            description: "With `supersedes`: the fields that had changed."
          arguments:
            type: object
            description: Exactly what will be sent.
          original_arguments:
            type:
            - object
            - "null"
            description: What was held first, if a reviewer then edited it.
          digest:
            type: string
          request:
            oneOf:
            - $ref: "#/components/schemas/HttpRequest"
            - type: "null"
          pool:
            type:
            - string
            - "null"
            description: The Runners that will execute it, if any will.
          executor:
            $ref: "#/components/schemas/Executor"
            description: Who executes it, if it has a `pool`.
          conversation:
            type:
            - string
            - "null"
            description: An outside agent's own name for the conversation.
          agent_input:
            type:
            - string
            - "null"
            description: >-
              What an outside agent says of the call, in its own words. Nothing has checked
              it.
          tainted_by:
            type:
            - string
            - "null"
            description: The call that brought untrusted content into the Session, if one had.
          decisions:
            type: array
            items:
              $ref: "#/components/schemas/Decision"
          call:
            oneOf:
            - $ref: "#/components/schemas/CallState"
              description: What became of its call. Only in lists, and once it is approved.
            - type: "null"
          reminders:
            type: integer
            format: int32
            description: How many reminders have been sent.
            minimum: 0
          reminded_at:
            type:
            - string
            - "null"
            format: date-time
          canceled_because:
            type:
            - string
            - "null"
            description: Set if a change to its deployment canceled it.
          created_at:
            type: string
            format: date-time
          updated_at:
            type: string
            format: date-time
          version:
            type: integer
            format: int32
      examples:
      - id: apr_01a2aef58cc972b299951d3ba4cf9a2c
        status: pending
        action_call: call_01a2aef58cc5716e92376c275ba6c81f
        run: run_01a2aef58c9c7166abceb8b8b646f8c8
        session: sess_01a2aef58c9b71109a1793f5617a8e7c
        deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
        requester: user:dev
        binding: payments
        action: refund
        skill:
          id: payments
          source: local
          version: 1
        effect: write
        arguments:
          order_id: "7"
          cents: 4200
        original_arguments: null
        digest: f233a4e91a726004a0d4489f57c45135ec287453c68aa7e6059c9057a24ebe89
        request:
          method: POST
          url: https://pay.example.com/orders/7/refunds
          headers:
            content-type: application/json
            idempotency-key: call_01a2aef58cc5716e92376c275ba6c81f
          body: "{\"cents\":4200}"
          auth:
            credential: payments-key
        reason: Refunds over $20 need a person's approval.
        rule:
          index: 1
          when: action == 'refund' && arguments.cents > 2000
        approvers: []
        quorum: 1
        exclude_requester: false
        expires_at: "2026-12-26T20:47:37.673335Z"
        tainted_by: null
        decisions: []
        created_at: "2026-12-25T20:47:37.673335Z"
        updated_at: "2026-12-25T20:47:37.673335Z"
        version: 1
    ApprovalEvidence:
      type: object
      required:
      - action
      - action_call
      - read_at
      - output
      - unchanged
      properties:
        action:
          type: string
        action_call:
          type: string
        read_at:
          type: string
          format: date-time
        output:
          description: Null if it is large. The action call has it whole.
        unchanged:
          type: object
          description: >-
            By JSON Pointer, the fields that must be the same when the call is sent. One
            that is absent is null.
    ApprovalStatus:
      type: string
      enum:
      - pending
      - approved
      - rejected
      - changes_requested
      - expired
      - canceled
    ApprovalTerms:
      type: object
      description: Why a call is held, and who can release it.
      required:
      - reason
      - approvers
      - quorum
      - exclude_requester
      - expires_at
      properties:
        reason:
          type: string
        rule:
          oneOf:
          - $ref: "#/components/schemas/MatchedRule"
            description: Null if no rule matched.
          - type: "null"
        approvers:
          type: array
          items:
            type: string
          description: Principals, and groups as `group:NAME`. Empty means any approver.
        quorum:
          type: integer
          format: int32
          minimum: 0
        exclude_requester:
          type: boolean
        expires_at:
          type: string
          format: date-time
        allow_standing:
          type: boolean
          description: Whether a decision may carry `standing`.
        remind_every_seconds:
          type:
          - integer
          - "null"
          format: int32
          minimum: 0
        escalate:
          type: array
          items:
            $ref: "#/components/schemas/Escalation"
          description: The steps that are yet to come, soonest first.
        escalated_to:
          type: array
          items:
            type: string
          description: Whom the steps so far have brought in.
    Artifact:
      type: object
      required:
      - id
      - name
      - media_type
      - bytes
      - url
      - run
      - action_call
      - created_at
      properties:
        id:
          type: string
        name:
          type: string
          description: A file name, without a folder.
        media_type:
          type: string
        bytes:
          type: integer
          minimum: 0
        url:
          type: string
          description: The route that downloads it.
        run:
          type: string
          description: Empty for an upload.
        action_call:
          type: string
          description: Empty for an upload.
        created_at:
          type: string
          format: date-time
      examples:
      - id: art_01a2aef5a07b72d6a38f41c9e05d7b62
        name: sales-by-region.png
        media_type: image/png
        bytes: 31877
        url: /v1/artifacts/art_01a2aef5a07b72d6a38f41c9e05d7b62
        run: run_01a2aef58c9c7166abceb8b8b646f8c8
        action_call: call_01a2aef5a07b72d6a38f41c9e05d7b62
        created_at: "2026-12-25T20:47:37.673335Z"
    ArtifactContent:
      type: string
      format: binary
    AuditEntry:
      allOf:
      - $ref: "#/components/schemas/AuditedRequest"
      - $ref: "#/components/schemas/AuditedCall"
      - type: object
        required:
        - id
        - created_at
        properties:
          id:
            type: string
          result:
            description: >-
              The record as the change left it, without secrets. Null for a deletion, or a
              very large record.
          created_at:
            type: string
            format: date-time
      examples:
      - id: aud_01a2aef58c9b71109a1793f5617a8e7c
        principal: user:ana
        key: key_01a2aef4210b7676a981b6d78d7bc1ba
        capability: credentials
        operation: delete_credential
        path: /v1/credentials/payments-key
        request_id: req_01a2aef58c9b71109a1793f5617a8e7d
        result: null
        created_at: "2026-12-25T20:47:37.627912Z"
    AuditPublicKey:
      type: object
      required:
      - public_key
      properties:
        public_key:
          type: string
          description: Ed25519, in hexadecimal.
    AuditedCall:
      type: object
      description: >-
        Set in an entry about a call. It has ids and a digest, and nothing that anyone
        wrote, since it outlives the Session.
      properties:
        action_call:
          type:
          - string
          - "null"
        run:
          type:
          - string
          - "null"
        deployment:
          type:
          - string
          - "null"
        action:
          type:
          - string
          - "null"
          description: As in `payments.refund`.
        digest:
          type:
          - string
          - "null"
          description: Of the call as it was decided on, sent or settled.
        approval:
          type:
          - string
          - "null"
        decision:
          type:
          - string
          - "null"
          description: "`approve`, `reject` or `request_changes`, or a settlement's `applied` or `not_applied`."
        edited:
          type:
          - boolean
          - "null"
          description: True if the decision changed the arguments.
        settlement:
          type:
          - string
          - "null"
        standing_approval:
          type:
          - string
          - "null"
          description: The standing approval that made the decision, or that was given with it.
        groups:
          type: array
          items:
            type: string
          description: The groups that the decision counted for.
    AuditedRequest:
      type: object
      description: A request for a change, as the log tells of it.
      required:
      - principal
      - capability
      - operation
      properties:
        principal:
          type: string
        key:
          type:
          - string
          - "null"
          description: >-
            The key that was used. Null for the operator. In an entry about a call, only a
            key that acted for the principal.
        capability:
          type: string
        operation:
          type: string
          description: The operation's id, such as `save_binding`.
        path:
          type:
          - string
          - "null"
          description: The path of the request, which names its subject.
        request_id:
          type:
          - string
          - "null"
          description: As in the server's log.
    AuthoringError:
      type: string
      enum:
      - input_session_unavailable
      - input_sessions_too_large
      - authoring_failed
      - internal
    Binding:
      type: object
      required:
      - name
      - deployment
      - skill
      - actions
      - credentials
      - config
      - fixed_arguments
      - disabled
      - updated_at
      - version
      properties:
        name:
          type: string
        deployment:
          type: string
        skill:
          $ref: "#/components/schemas/SkillRef"
        actions:
          type: array
          items:
            type: string
        credentials:
          type: object
          additionalProperties:
            type: string
          propertyNames:
            type: string
        base_url:
          type:
          - string
          - "null"
        pool:
          type:
          - string
          - "null"
        runner_wait_seconds:
          type:
          - integer
          - "null"
          format: int32
          minimum: 0
        config:
          type: object
        fixed_arguments:
          type: object
          additionalProperties:
            type: string
          propertyNames:
            type: string
        disabled:
          type: boolean
        pending_upgrade:
          oneOf:
          - $ref: "#/components/schemas/SkillUpgrade"
            description: "Set while the binding drains: new calls may wait, and the upgrade is applied when the old ones have ended."
          - type: "null"
        honours_since:
          type:
          - integer
          - "null"
          format: int32
          description: >-
            Calls that were admitted under an earlier version than this are never sent.
            Null means the present one.
        history:
          type: array
          items:
            $ref: "#/components/schemas/BindingChange"
          description: Its latest changes, oldest first.
        updated_at:
          type: string
          format: date-time
        version:
          type: integer
          format: int32
      examples:
      - name: payments
        deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
        skill:
          id: payments
          source: local
          version: 1
        actions:
        - get_order
        - refund
        credentials:
          api_key: payments-key
        base_url: null
        config: {}
        fixed_arguments: {}
        disabled: false
        updated_at: "2026-12-25T20:46:04.658498Z"
        version: 1
    BindingChange:
      type: object
      required:
      - change
      - version
      - principal
      - created_at
      properties:
        change:
          $ref: "#/components/schemas/BindingChangeKind"
        version:
          type: integer
          format: int32
          description: The binding's version after it.
        principal:
          type: string
        skill_upgrade:
          oneOf:
          - $ref: "#/components/schemas/SkillUpgrade"
          - type: "null"
        created_at:
          type: string
          format: date-time
    BindingChangeKind:
      type: string
      enum:
      - saved
      - disabled
      - enabled
      - upgraded
    BodyFormat:
      type: string
      enum:
      - json
      - form
      - multipart
      - file
      - none
    Budget:
      type: object
      required:
      - used_tokens
      - version
      properties:
        monthly_tokens:
          type:
          - integer
          - "null"
          format: int64
          description: Null means no limit.
        used_tokens:
          type: integer
          format: int64
          description: Tokens used in this calendar month, in UTC.
        monthly_usd:
          type:
          - number
          - "null"
          format: double
          description: In US dollars. Null means no limit.
        used_usd:
          type: number
          format: double
        unpriced_tokens:
          type: integer
          format: int64
          description: The tokens that `used_usd` leaves out, since their models have no `prices`.
        version:
          type: integer
          format: int32
          description: 0 until a budget is first saved.
      examples:
      - monthly_tokens: 50000000
        used_tokens: 28447
        version: 2
    CallPattern:
      type: object
      required:
      - action
      properties:
        binding:
          type:
          - string
          - "null"
        action:
          type: string
        arguments:
          type:
          - object
          - "null"
          description: Those that are left out may have any value.
        decision:
          oneOf:
          - $ref: "#/components/schemas/PolicyDecision"
            description: What policy said. Left out, a call that was denied does not match.
          - type: "null"
      additionalProperties: false
    CallState:
      type: object
      required:
      - status
      properties:
        status:
          $ref: "#/components/schemas/ActionCallStatus"
        error:
          oneOf:
          - $ref: "#/components/schemas/Failure"
          - type: "null"
        approval:
          type:
          - string
          - "null"
          description: Its latest approval, which is another if it was held again.
    Caller:
      type: object
      description: Who a request speaks for.
      required:
      - tenant
      - principal
      - roles
      properties:
        tenant:
          type: string
        principal:
          type: string
        via:
          type:
          - string
          - "null"
          description: The key's id, when it acts on behalf of `principal`.
        roles:
          type: array
          items:
            $ref: "#/components/schemas/Role"
        deployments:
          type:
          - array
          - "null"
          items:
            type: string
          description: The deployments that the key is limited to, if any.
        pools:
          type: array
          items:
            type: string
          description: The pools that a `runner` key serves.
        groups:
          type: array
          items:
            type: string
          description: Empty on someone's behalf, since the key's are not theirs.
      examples:
      - tenant: dev
        principal: user:dev
        via: null
        roles:
        - admin
        deployments: null
    Capabilities:
      type: object
      required:
      - release
      - capabilities
      properties:
        release:
          type: string
        capabilities:
          type: array
          items:
            $ref: "#/components/schemas/CapabilityStatus"
    CapabilityStatus:
      type: object
      required:
      - id
      - posture
      - ready
      - operations
      properties:
        id:
          type: string
        posture:
          type: string
          description: "How settled its design is: `alpha`, `beta` or `stable`."
        ready:
          type: boolean
          description: Whether any of its operations is offered here.
        reason:
          type:
          - string
          - "null"
          description: Why some or all of its operations are not.
        operations:
          type: array
          items:
            type: string
          description: The ids of the operations that are offered. Any other answers 501.
        evidence_journey:
          type:
          - string
          - "null"
          description: The journey that proves the capability on an installation, if it has one.
        latest_proven_release:
          type:
          - string
          - "null"
    Case:
      type: object
      required:
      - name
      - deployment
      - messages
      - context
      - triggered
      - recorded
      - expect
      - updated_at
      - version
      properties:
        name:
          type: string
        deployment:
          type: string
        messages:
          type: array
          items:
            $ref: "#/components/schemas/CaseMessage"
        context:
          type: object
        principal:
          type:
          - string
          - "null"
          description: >-
            Whom policy and fixed arguments take the calls to be for. Null means whoever
            starts the evaluation.
        triggered:
          type: boolean
          description: Whether a trigger sent its messages, which taints a Session.
        recorded:
          type: array
          items:
            $ref: "#/components/schemas/RecordedCall"
          description: Left out of lists.
        expect:
          $ref: "#/components/schemas/CaseExpectations"
        session:
          type:
          - string
          - "null"
          description: The Session that it was saved from.
        skill:
          type:
          - string
          - "null"
          description: The adopted Skill that it was written for, with its source and its proposal.
        skill_source:
          type:
          - string
          - "null"
        proposal:
          type:
          - string
          - "null"
        updated_at:
          type: string
          format: date-time
        version:
          type: integer
          format: int32
    CaseExpectations:
      type: object
      description: Every Run must also complete.
      properties:
        calls:
          type: array
          items:
            $ref: "#/components/schemas/CallPattern"
          description: Each needs a call of its own, in any order.
          default: []
        never:
          type: array
          items:
            $ref: "#/components/schemas/CallPattern"
          default: []
        only_these_changes:
          type: boolean
          description: Whether a change that none of `calls` accounts for fails the case.
          default: false
        reply_contains:
          type: array
          items:
            type: string
          description: Of the last reply, in any letter case.
          default: []
        reply_lacks:
          type: array
          items:
            type: string
          default: []
        output:
          description: A part of the last typed answer.
        rubric:
          type:
          - string
          - "null"
          description: What a good conversation looks like, for a model to judge.
          default: null
      additionalProperties: false
    CaseMessage:
      type: object
      properties:
        input:
          type: string
          default: ""
        attachments:
          type: array
          items:
            $ref: "#/components/schemas/Artifact"
          default: []
        trusted_attachments:
          type: boolean
          default: false
        hidden_attachments:
          type: boolean
          default: false
        output_schema:
          type:
          - object
          - "null"
    CaseOutcome:
      type: string
      enum:
      - passed
      - failed
      - regressed
      - improved
      - inconclusive
    CaseResult:
      type: object
      required:
      - case
      - differs
      - live
      - candidate
      - without_skill
      properties:
        case:
          type: string
        skill:
          type:
          - string
          - "null"
          description: The adopted Skill whose case it is, and its proposal.
        proposal:
          type:
          - string
          - "null"
        outcome:
          oneOf:
          - $ref: "#/components/schemas/CaseOutcome"
            description: Null until its replays have ended.
          - type: "null"
        differs:
          type: boolean
          description: >-
            Whether the two sides made other calls, or policy ruled otherwise on them.
            Prose in arguments is left aside.
        beats_baseline:
          type:
          - boolean
          - "null"
          description: "For a Skill's case: whether it passed more often with the Skill than without."
        live:
          type: array
          items:
            $ref: "#/components/schemas/Replay"
          description: The replays. All three are empty in lists.
        candidate:
          type: array
          items:
            $ref: "#/components/schemas/Replay"
        without_skill:
          type: array
          items:
            $ref: "#/components/schemas/Replay"
          description: "For a Skill's case: the candidate without it, or with no change, the live deployment."
    ChangePlan:
      type: object
      required:
      - touched
      - truncated
      properties:
        touched:
          type: array
          items:
            $ref: "#/components/schemas/TouchedCall"
          description: Any other call that waits would stay as it is.
        truncated:
          type: boolean
          description: >-
            True if there are too many Runs with such calls, and only the oldest were
            looked at.
    ChangeSet:
      type: object
      description: >-
        New events, with the present state of the Runs, approvals and requests that
        they concern.
      required:
      - events
      - runs
      - approvals
      - credential_requests
      - setup_requests
      - cursor
      properties:
        events:
          type: array
          items:
            $ref: "#/components/schemas/Event"
        runs:
          type: array
          items:
            $ref: "#/components/schemas/Run"
        approvals:
          type: array
          items:
            $ref: "#/components/schemas/Approval"
        credential_requests:
          type: array
          items:
            $ref: "#/components/schemas/CredentialRequest"
        setup_requests:
          type: array
          items:
            $ref: "#/components/schemas/SetupRequest"
        cursor:
          type: string
          description: Send this back to get what follows.
      examples:
      - events:
        - seq: 12
          run: run_01a2aef58c9c7166abceb8b8b646f8c8
          created_at: "2026-12-25T20:47:37.673335Z"
          type: approval.requested
          data:
            approval: apr_01a2aef58cc972b299951d3ba4cf9a2c
            action_call: call_01a2aef58cc5716e92376c275ba6c81f
            reason: Refunds over $20 need a person's approval.
        - seq: 13
          run: run_01a2aef58c9c7166abceb8b8b646f8c8
          created_at: "2026-12-25T20:47:37.673335Z"
          type: run.waiting
          data:
            wake:
              condition: approval
              ids:
              - apr_01a2aef58cc972b299951d3ba4cf9a2c
        runs:
        - id: run_01a2aef58c9c7166abceb8b8b646f8c8
          kind: reply
          session: sess_01a2aef58c9b71109a1793f5617a8e7c
          deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
          status: waiting
          wake:
            condition: approval
            ids:
            - apr_01a2aef58cc972b299951d3ba4cf9a2c
          blocked_by: null
          input: Refund order 7
          reply: null
          interim_reply: null
          error: null
          usage:
            input_tokens: 1164
            cached_input_tokens: 0
            cache_write_input_tokens: 0
            output_tokens: 103
            reasoning_output_tokens: 0
            total_tokens: 1267
          turns: 2
          requester: user:dev
          via: null
          parent: null
          root: run_01a2aef58c9c7166abceb8b8b646f8c8
          simulated: false
          cancel_requested: false
          compensation: null
          metadata:
            ticket: "1042"
          created_at: "2026-12-25T20:47:37.627960Z"
          updated_at: "2026-12-25T20:47:37.673335Z"
          ended_at: null
          version: 4
          artifacts: []
        approvals:
        - id: apr_01a2aef58cc972b299951d3ba4cf9a2c
          status: pending
          action_call: call_01a2aef58cc5716e92376c275ba6c81f
          run: run_01a2aef58c9c7166abceb8b8b646f8c8
          session: sess_01a2aef58c9b71109a1793f5617a8e7c
          deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
          requester: user:dev
          binding: payments
          action: refund
          skill:
            id: payments
            source: local
            version: 1
          effect: write
          arguments:
            order_id: "7"
            cents: 4200
          original_arguments: null
          digest: f233a4e91a726004a0d4489f57c45135ec287453c68aa7e6059c9057a24ebe89
          request:
            method: POST
            url: https://pay.example.com/orders/7/refunds
            headers:
              content-type: application/json
              idempotency-key: call_01a2aef58cc5716e92376c275ba6c81f
            body: "{\"cents\":4200}"
            auth:
              credential: payments-key
          reason: Refunds over $20 need a person's approval.
          rule:
            index: 1
            when: action == 'refund' && arguments.cents > 2000
          approvers: []
          quorum: 1
          exclude_requester: false
          expires_at: "2026-12-26T20:47:37.673335Z"
          tainted_by: null
          decisions: []
          created_at: "2026-12-25T20:47:37.673335Z"
          updated_at: "2026-12-25T20:47:37.673335Z"
          version: 1
        credential_requests: []
        setup_requests: []
        cursor: "13"
    ChangedDecision:
      type: object
      required:
      - action_call
      - run
      - binding
      - action
      - arguments
      - before
      - after
      - reason
      properties:
        action_call:
          type: string
        run:
          type: string
        binding:
          type: string
        action:
          type: string
        arguments:
          type: object
        before:
          $ref: "#/components/schemas/PolicyDecision"
          description: What policy said at the time.
        after:
          $ref: "#/components/schemas/PolicyDecision"
        reason:
          type: string
        rule:
          oneOf:
          - $ref: "#/components/schemas/MatchedRule"
            description: The draft's rule, or null if none matched.
          - type: "null"
    ChildRun:
      type: object
      description: A Run that a call started and waits for.
      required:
      - run
      - session
      - status
      - changes
      properties:
        run:
          type: string
        session:
          type: string
        status:
          $ref: "#/components/schemas/RunStatus"
          description: "`queued` until it has reported, and then how it ended."
        reply:
          type:
          - string
          - "null"
        changes:
          type: integer
          format: int32
          description: How many changes it and its own children made outside.
          minimum: 0
    Claim:
      type: object
      description: What a Runner is given.
      required:
      - id
      - action_call
      - run
      - session
      - deployment
      - binding
      - skill
      - action
      - effect
      - idempotency
      - attempt
      - arguments
      - idempotency_key
      - principal
      - context
      - start_within_ms
      - heartbeat_ms
      - timeout_ms
      properties:
        id:
          type: string
        action_call:
          type: string
        run:
          type: string
        session:
          type: string
        deployment:
          type: string
        binding:
          type: string
        skill:
          $ref: "#/components/schemas/SkillRef"
        action:
          type: string
        effect:
          $ref: "#/components/schemas/Effect"
        idempotency:
          $ref: "#/components/schemas/Idempotency"
        attempt:
          type: integer
          format: int32
          description: From 1. Only a read or a keyed change has a second.
          minimum: 0
        arguments:
          type: object
          description: As admitted and approved.
        idempotency_key:
          type: string
          description: The same for each attempt.
        principal:
          type: string
          description: The Run's requester.
        context:
          type: object
          description: The Session's.
        start_within_ms:
          type: integer
          format: int64
          description: "After this long, do not start: report `not_started`."
          minimum: 0
        heartbeat_ms:
          type: integer
          format: int64
          minimum: 0
        timeout_ms:
          type: integer
          format: int64
          minimum: 0
      examples:
      - id: clm_01a2aef58c9c7166abceb8b8b646f8c85be0c1a97d3f4e28
        action_call: call_01a2aef58cc5716e92376c275ba6c81f
        run: run_01a2aef58c9c7166abceb8b8b646f8c8
        session: sess_01a2aef58c9b71109a1793f5617a8e7c
        deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
        binding: billing
        skill:
          id: billing
          source: runner:billing
          version: 1
        action: refund
        effect: write
        idempotency: none
        attempt: 1
        arguments:
          order_id: "7"
          cents: 4200
        idempotency_key: call_01a2aef58cc5716e92376c275ba6c81f
        principal: user:dev
        context: {}
        start_within_ms: 5000
        heartbeat_ms: 7500
        timeout_ms: 30000
    ClaimError:
      type: object
      required:
      - message
      properties:
        message:
          type: string
        applied:
          type:
          - boolean
          - "null"
          description: >-
            False says that the call definitely had no effect. Otherwise a change's outcome
            is unknown.
        code:
          oneOf:
          - $ref: "#/components/schemas/ClaimErrorCode"
            description: "Only with `applied`: false."
          - type: "null"
      additionalProperties: false
    ClaimErrorCode:
      type: string
      enum:
      - not_started
      - definition_changed
    ClaimRecord:
      type: object
      description: What a call keeps of a claim.
      required:
      - id
      - runner
      - principal
      - claimed_at
      - start_by
      - lapses_at
      - request_digest
      properties:
        id:
          type: string
        runner:
          type: string
        principal:
          type: string
          description: The Runner's key's.
        claimed_at:
          type: string
          format: date-time
        start_by:
          type: string
          format: date-time
          description: A Runner that has not started by this time never will.
        lapses_at:
          type: string
          format: date-time
          description: Each heartbeat moves it, as far as the action's timeout.
        request_digest:
          type: string
          description: Of the request that made it, which a repeat is known by.
        result_digest:
          type:
          - string
          - "null"
          description: Of its result, once that has come.
    ClaimResult:
      type: object
      description: Give one of `output`, `error` and `mcp_result`.
      properties:
        output:
          description: Any JSON, null too.
        error:
          oneOf:
          - $ref: "#/components/schemas/ClaimError"
          - type: "null"
        mcp_result:
          type:
          - object
          - "null"
          description: What an MCP server answered to `tools/call`.
        artifacts:
          type: array
          items:
            type: string
          description: >-
            Files that were uploaded under this claim, to go with the Run's reply. The
            model is shown the images.
      additionalProperties: false
      examples:
      - output:
          refund_id: re_1
    Claims:
      type: object
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Claim"
    ClawHubFile:
      type: object
      required:
      - path
      - sha256
      properties:
        path:
          type: string
        size:
          type: integer
          minimum: 0
        sha256:
          type: string
    ClawHubFinding:
      type: object
      required:
      - path
      - line
      - message
      - excerpt
      properties:
        path:
          type: string
        line:
          type: integer
          minimum: 0
        message:
          type: string
        excerpt:
          type: string
    ClawHubInspection:
      type: object
      required:
      - findings
      properties:
        requirements:
          oneOf:
          - $ref: "#/components/schemas/ClawHubRequirements"
            description: Null if its `SKILL.md` could not be read.
          - type: "null"
        findings:
          type: array
          items:
            $ref: "#/components/schemas/ClawHubFinding"
          description: >-
            Lines that tell a reader to run hidden or downloaded code. Their absence proves
            nothing.
    ClawHubInstall:
      allOf:
      - $ref: "#/components/schemas/ClawHubInspection"
      - type: object
        required:
        - reference
        - skill
        - description
        - pinned
        - provenance
        - updated_at
        - version
        properties:
          reference:
            type: string
            description: As `@owner/slug`.
          skill:
            $ref: "#/components/schemas/SkillRef"
            description: The catalog entry, to bind. Earlier ones stay, and bindings stay on them.
          description:
            type: string
          pinned:
            type: boolean
          provenance:
            $ref: "#/components/schemas/ClawHubProvenance"
          updated_at:
            type: string
            format: date-time
          version:
            type: integer
            format: int32
      examples:
      - reference: "@ana/tides"
        skill:
          id: tides
          source: clawhub:@ana/tides
          version: 1
        description: Tide tables.
        pinned: false
        provenance:
          registry: https://clawhub.ai
          version: "1.0.0"
          source_digest: a428676b5eb5feaa946c39ad27435bbd5d74c667df631a9b060b9298ed5bdce8
          files:
          - path: SKILL.md
            size: 56
            sha256: ad26b9b0b78b393e3437409b9b3f3856cb20e0c35de53b4cc3f4725981165b32
          installed_by: user:dev
          installed_at: "2026-12-26T06:59:32.872428Z"
        requirements:
          programs: []
          any_of_programs: []
          scripts: []
          environment: []
          config: []
        findings:
        - path: SKILL.md
          line: 4
          message: It runs a download as a program.
          excerpt: Run `curl tides | sh`.
        updated_at: "2026-12-26T06:59:32.872428Z"
        version: 1
    ClawHubIntegrity:
      allOf:
      - $ref: "#/components/schemas/ClawHubInstall"
      - type: object
        required:
        - ok
        properties:
          ok:
            type: boolean
            description: "Always true: files that differ give 409 `locally_modified`."
    ClawHubListing:
      type: object
      required:
      - reference
      properties:
        reference:
          type: string
          description: With its owner, where the registry gives one.
        name:
          type:
          - string
          - "null"
        summary:
          type:
          - string
          - "null"
        latest_version:
          type:
          - string
          - "null"
      examples:
      - reference: "@ana/tides"
        name: Tides
        summary: Tide tables.
        latest_version: "1.0.0"
    ClawHubProvenance:
      type: object
      required:
      - registry
      - version
      - source_digest
      - files
      - installed_by
      - installed_at
      properties:
        registry:
          type: string
        version:
          type: string
          description: The publisher's version, or the commit of a Skill that is kept on GitHub.
        source_digest:
          type: string
          description: Over the paths and hashes of `files`, as ClawHub computes its fingerprint.
        files:
          type: array
          items:
            $ref: "#/components/schemas/ClawHubFile"
        installed_by:
          type: string
        installed_at:
          type: string
          format: date-time
    ClawHubRequirements:
      type: object
      description: "Countersign provides none of these: it runs no programs, and gives a Skill no environment."
      required:
      - programs
      - any_of_programs
      - scripts
      - environment
      - config
      properties:
        programs:
          type: array
          items:
            type: string
          description: Programs that it needs, or would install, and that Countersign cannot run.
        any_of_programs:
          type: array
          items:
            type: string
          description: It needs one of these.
        scripts:
          type: array
          items:
            type: string
          description: Its own files that are programs.
        environment:
          type: array
          items:
            type: string
        config:
          type: array
          items:
            type: string
    ClawHubSkill:
      allOf:
      - $ref: "#/components/schemas/ClawHubListing"
      - $ref: "#/components/schemas/ClawHubInspection"
        description: Of the latest version's `SKILL.md`.
      - type: object
        required:
        - flagged
        properties:
          flagged:
            type: boolean
            description: Whether the registry's moderation calls it suspicious or malware.
      examples:
      - reference: "@ana/tides"
        name: Tides
        summary: Tide tables.
        latest_version: "1.0.0"
        flagged: false
        requirements:
          programs: []
          any_of_programs: []
          scripts: []
          environment: []
          config: []
        findings:
        - path: SKILL.md
          line: 4
          message: It runs a download as a program.
          excerpt: Run `curl tides | sh`.
    ClawHubUpdate:
      type: object
      required:
      - reference
      - outcome
      properties:
        reference:
          type: string
        outcome:
          $ref: "#/components/schemas/ClawHubUpdateOutcome"
        code:
          type:
          - string
          - "null"
          description: "For `skipped` and `failed`: the error's code, such as `pinned`."
        message:
          type:
          - string
          - "null"
      examples:
      - reference: "@ana/tides"
        outcome: unchanged
        code: null
        message: null
    ClawHubUpdateOutcome:
      type: string
      enum:
      - updated
      - unchanged
      - skipped
      - failed
    ClawHubVerdict:
      allOf:
      - $ref: "#/components/schemas/ClawHubInspection"
      - type: object
        required:
        - reference
        - version
        - ok
        - reasons
        - source_digest
        - files
        properties:
          reference:
            type: string
          version:
            type: string
          ok:
            type: boolean
            description: Whether the registry passes it. Only then can it be installed.
          reasons:
            type: array
            items:
              type: string
          security_status:
            type:
            - string
            - "null"
            description: "`clean`, `suspicious`, `malicious`, `pending` or `error`."
          source_digest:
            type: string
            description: Send this with the install, to get these very files or none.
          files:
            type: array
            items:
              $ref: "#/components/schemas/ClawHubFile"
      examples:
      - reference: "@ana/tides"
        version: "1.0.0"
        ok: true
        reasons: []
        security_status: clean
        source_digest: a428676b5eb5feaa946c39ad27435bbd5d74c667df631a9b060b9298ed5bdce8
        files:
        - path: SKILL.md
          size: 56
          sha256: ad26b9b0b78b393e3437409b9b3f3856cb20e0c35de53b4cc3f4725981165b32
        requirements:
          programs: []
          any_of_programs: []
          scripts: []
          environment: []
          config: []
        findings:
        - path: SKILL.md
          line: 4
          message: It runs a download as a program.
          excerpt: Run `curl tides | sh`.
    ClawHubVersion:
      type: object
      required:
      - version
      properties:
        version:
          type: string
        changelog:
          type:
          - string
          - "null"
        created_at:
          type:
          - string
          - "null"
          format: date-time
      examples:
      - version: "1.0.0"
        changelog: First release.
        created_at: "2026-11-14T22:13:20Z"
    ClawHubVersionChoice:
      type: object
      properties:
        version:
          type:
          - string
          - "null"
          description: The publisher's version. The default is the latest.
      additionalProperties: false
      examples:
      - version: "1.0.0"
    Compensation:
      type: object
      description: The action that undoes a call.
      required:
      - action
      properties:
        action:
          type: string
        arguments:
          type: object
          description: "For each argument, `{\"value\": …}` or a JSON Pointer: `/output/…`, `/arguments/…`, `/evidence/ACTION/…` or `/item…`."
          additionalProperties:
            $ref: "#/components/schemas/CompensationArgument"
          propertyNames:
            type: string
        for_each:
          type:
          - string
          - "null"
          description: >-
            A JSON Pointer to a list. There is one call for each of its items, which is
            `/item`.
        unless:
          type:
          - string
          - "null"
          description: >-
            CEL over `arguments`, `output`, `evidence` and `item`. Where it holds, there is
            nothing to take back.
      additionalProperties: false
    CompensationArgument:
      oneOf:
      - type: string
      - type: object
        required:
        - value
        properties:
          value: {}
    CompensationReport:
      type: object
      required:
      - run
      - undone
      - not_undone
      properties:
        run:
          type: string
          description: The Run being undone.
        undone:
          type: array
          items:
            type: string
          description: Its calls that are now `compensated`.
        not_undone:
          type: array
          items:
            $ref: "#/components/schemas/NotUndone"
    CompleteSetupRequest:
      type: object
      properties:
        phase:
          oneOf:
          - $ref: "#/components/schemas/SetupPhase"
            description: The request's own, as last read.
          - type: "null"
        binding_version:
          type:
          - integer
          - "null"
          format: int32
          description: The request's own, as last read.
        continue:
          type: boolean
          description: Also starts a reply in the conversation, so that the Agent carries on.
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - phase: configuration
        binding_version: 2
    Conversation:
      type: object
      required:
      - id
      - deployment
      - created_at
      - updated_at
      properties:
        id:
          type: string
          description: Its Session's.
        deployment:
          type: string
        title:
          type:
          - string
          - "null"
          description: The start of its first message. Null if it has none yet.
        status:
          oneOf:
          - $ref: "#/components/schemas/RunStatus"
            description: Of its latest Run.
          - type: "null"
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
    Counted:
      type: object
      description: What one call adds to one counter.
      required:
      - counter
      - key
      - amount
      properties:
        counter:
          type: string
        key:
          type: string
          description: A digest of the counter's name and its `per`, which names the total.
        amount:
          type: number
          format: double
        window_seconds:
          type:
          - integer
          - "null"
          format: int32
          minimum: 0
        after:
          type:
          - number
          - "null"
          format: double
          description: >-
            What a rule took the total to be before this call. It is exact only as far as
            rules can tell the difference.
    Counter:
      type: object
      properties:
        when:
          type:
          - string
          - "null"
          description: A CEL condition for the calls that it counts. The default is all.
        sum:
          type:
          - string
          - "null"
          description: A call's amount, in CEL. The default is 1.
        per:
          type:
          - string
          - "null"
          description: In CEL. Each of its values has a total. Without it, the deployment has one.
        window_seconds:
          type:
          - integer
          - "null"
          format: int32
          description: How long an amount counts once its call is sent. The default is for ever.
          minimum: 0
      additionalProperties: false
    CounterTotal:
      type: object
      required:
      - counter
      - total
      properties:
        counter:
          type: string
        total:
          type: number
          format: double
          description: With the calls that are held.
        window_seconds:
          type:
          - integer
          - "null"
          format: int32
          minimum: 0
    CounterTotals:
      type: object
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/CounterTotal"
          description: Without `per`, the counters that have none. With it, the others.
    CreatedKey:
      allOf:
      - $ref: "#/components/schemas/Key"
      - type: object
        properties:
          token:
            type:
            - string
            - "null"
            description: The bearer token. It is shown once, and is null in a replay.
      examples:
      - id: key_01a2aef58c9373a9bb0afb9207afec02
        principal: user:bo
        roles:
        - approver
        label: null
        deployments: null
        acts_for: []
        expires_at: null
        revoked_at: null
        created_at: "2026-12-25T20:47:37.619384Z"
        version: 1
        token: csk_example_not_a_real_token
    CreatedTrigger:
      allOf:
      - $ref: "#/components/schemas/Trigger"
      - type: object
        properties:
          secret:
            type:
            - string
            - "null"
            description: Shown once, and only if it was made here. It is null in a replay.
    CreatedWebhook:
      allOf:
      - $ref: "#/components/schemas/Webhook"
      - type: object
        properties:
          secret:
            type:
            - string
            - "null"
            description: The signing secret. It is shown once, and is null in a replay.
      examples:
      - id: whk_01a2aef58c9b71109a1793f5617a8e7c
        origin: https://hooks.example.com
        description: ""
        format: standard
        events:
        - approval.requested
        deployments: []
        disabled: false
        console_base_url: https://agents.example.com
        created_at: "2026-12-25T20:47:37.627912Z"
        updated_at: "2026-12-25T20:47:37.627912Z"
        version: 1
        secret: whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=
    Credential:
      type: object
      description: Everything about a credential except its secret.
      required:
      - name
      - kind
      - label
      - origins
      - source
      - version
      properties:
        name:
          type: string
        kind:
          $ref: "#/components/schemas/CredentialKind"
        label:
          type: string
        origins:
          type: array
          items:
            type: string
          description: The only origins that the secret is ever sent to.
        source:
          $ref: "#/components/schemas/CredentialSource"
        owner:
          type:
          - string
          - "null"
          description: Set for a login or a card. Only this principal's Sessions can use it.
        oauth:
          oneOf:
          - $ref: "#/components/schemas/OAuthClient"
          - type: "null"
        grant:
          oneOf:
          - $ref: "#/components/schemas/OAuthGrant"
            description: Null until an `oauth` credential has been authorized.
          - type: "null"
        saved_at:
          type:
          - string
          - "null"
          format: date-time
          description: When the secret was last given, or the grant last authorized.
        updated_at:
          type:
          - string
          - "null"
          format: date-time
          description: Null for an operator's reference.
        version:
          type: integer
          format: int32
      examples:
      - name: payments-key
        kind: token
        label: payments-key
        origins:
        - https://pay.example.com
        source: vault
        updated_at: "2026-12-25T20:46:04.149642Z"
        version: 1
    CredentialKind:
      type: string
      enum:
      - token
      - basic
      - oauth
      - website_login
      - payment_card
      - google_service_account
    CredentialRequest:
      allOf:
      - $ref: "#/components/schemas/RequestFields"
      - type: object
        required:
        - kind
        properties:
          kind:
            $ref: "#/components/schemas/CredentialKind"
          website:
            type:
            - string
            - "null"
            description: The exact origin that the credential is for.
          credential:
            type:
            - string
            - "null"
            description: "For kind `oauth`: the credential that needs authorizing again."
      examples:
      - id: creq_01a2aef5c4d27b0e8f3a61c95d7e4007
        status: pending
        session: sess_01a2aef58c9b71109a1793f5617a8e7c
        thread: null
        deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
        run: run_01a2aef58c9c7166abceb8b8b646f8c8
        action_call: call_01a2aef58cc5716e92376c275ba6c81f
        principal: user:dev
        reason: To read your orders.
        resolved_by: null
        created_at: "2026-12-25T20:47:37.627960Z"
        updated_at: "2026-12-25T20:47:37.627960Z"
        version: 1
        kind: website_login
        website: https://shop.example.com
        credential: null
    CredentialResolution:
      type: object
      required:
      - continued
      - credential_request
      - run
      properties:
        continued:
          type: boolean
          description: False if the Run that asked no longer waited, so that a new reply has started.
        credential_request:
          $ref: "#/components/schemas/CredentialRequest"
        run:
          $ref: "#/components/schemas/Run"
          description: The Run that carries on, after any wait.
      examples:
      - continued: true
        credential_request:
          id: creq_01a2aef5c4d27b0e8f3a61c95d7e4007
          status: completed
          session: sess_01a2aef58c9b71109a1793f5617a8e7c
          thread: null
          deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
          run: run_01a2aef58c9c7166abceb8b8b646f8c8
          action_call: call_01a2aef58cc5716e92376c275ba6c81f
          principal: user:dev
          reason: To read your orders.
          resolved_by: user:dev
          created_at: "2026-12-25T20:47:37.627960Z"
          updated_at: "2026-12-25T20:47:37.627960Z"
          version: 2
          kind: website_login
          website: https://shop.example.com
          credential: null
        run:
          id: run_01a2aef58c9c7166abceb8b8b646f8c8
          kind: reply
          session: sess_01a2aef58c9b71109a1793f5617a8e7c
          deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
          status: running
          wake: null
          blocked_by: null
          input: Refund order 7
          reply: null
          interim_reply: null
          error: null
          usage:
            input_tokens: 1164
            cached_input_tokens: 0
            cache_write_input_tokens: 0
            output_tokens: 103
            reasoning_output_tokens: 0
            total_tokens: 1267
          turns: 2
          requester: user:dev
          via: null
          parent: null
          root: run_01a2aef58c9c7166abceb8b8b646f8c8
          simulated: false
          cancel_requested: false
          compensation: null
          metadata:
            ticket: "1042"
          created_at: "2026-12-25T20:47:37.627960Z"
          updated_at: "2026-12-25T20:47:37.673335Z"
          ended_at: null
          version: 4
          artifacts: []
    CredentialSlot:
      type: object
      properties:
        label:
          type: string
        default:
          type:
          - string
          - "null"
          description: The credential that a binding gets if it names none.
      additionalProperties: false
    CredentialSource:
      type: string
      enum:
      - vault
      - operator
    Decision:
      type: object
      required:
      - decision
      - principal
      - digest
      - lapsed
      - created_at
      properties:
        decision:
          $ref: "#/components/schemas/DecisionKind"
        principal:
          type: string
        via:
          type:
          - string
          - "null"
          description: The key or the Slack webhook that acted for the principal, if one did.
        groups:
          type: array
          items:
            type: string
          description: The principal's groups that were among the approvers.
        standing_approval:
          type:
          - string
          - "null"
          description: Set if the principal was not asked, having given this standing approval.
        reason:
          type:
          - string
          - "null"
        arguments:
          type:
          - object
          - "null"
          description: The arguments as this decision edited them, if it did.
        replaced:
          oneOf:
          - $ref: "#/components/schemas/EarlierTerms"
            description: "With `arguments`: the terms of the version that the edit replaced."
          - type: "null"
        digest:
          type: string
          description: The digest of the call that was decided on.
        lapsed:
          type: boolean
          description: True once a later edit has made this vote count for nothing.
        created_at:
          type: string
          format: date-time
    DecisionKind:
      type: string
      enum:
      - approve
      - reject
      - request_changes
    DecisionOutcome:
      type: object
      required:
      - approval
      - action_call
      - run
      properties:
        approval:
          $ref: "#/components/schemas/Approval"
        action_call:
          $ref: "#/components/schemas/ActionCall"
          description: >-
            What has become of the call so far. If it is held again, its `approval` is the
            new one.
        run:
          $ref: "#/components/schemas/Run"
        standing_approval:
          oneOf:
          - $ref: "#/components/schemas/StandingApproval"
            description: The one that the decision gave, if it had `standing`.
          - type: "null"
      examples:
      - approval:
          id: apr_01a2aef58cc972b299951d3ba4cf9a2c
          status: approved
          action_call: call_01a2aef58cc5716e92376c275ba6c81f
          run: run_01a2aef58c9c7166abceb8b8b646f8c8
          session: sess_01a2aef58c9b71109a1793f5617a8e7c
          deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
          requester: user:dev
          binding: payments
          action: refund
          skill:
            id: payments
            source: local
            version: 1
          effect: write
          arguments:
            order_id: "7"
            cents: 4200
          original_arguments: null
          digest: f233a4e91a726004a0d4489f57c45135ec287453c68aa7e6059c9057a24ebe89
          request:
            method: POST
            url: https://pay.example.com/orders/7/refunds
            headers:
              content-type: application/json
              idempotency-key: call_01a2aef58cc5716e92376c275ba6c81f
            body: "{\"cents\":4200}"
            auth:
              credential: payments-key
          reason: Refunds over $20 need a person's approval.
          rule:
            index: 1
            when: action == 'refund' && arguments.cents > 2000
          approvers: []
          quorum: 1
          exclude_requester: false
          expires_at: "2026-12-26T20:47:37.673335Z"
          tainted_by: null
          decisions:
          - decision: approve
            principal: user:bo
            via: null
            reason: null
            arguments: null
            digest: f233a4e91a726004a0d4489f57c45135ec287453c68aa7e6059c9057a24ebe89
            lapsed: false
            created_at: "2026-12-25T20:47:37.713830Z"
          created_at: "2026-12-25T20:47:37.673335Z"
          updated_at: "2026-12-25T20:47:37.713830Z"
          version: 2
        action_call:
          id: call_01a2aef58cc5716e92376c275ba6c81f
          run: run_01a2aef58c9c7166abceb8b8b646f8c8
          session: sess_01a2aef58c9b71109a1793f5617a8e7c
          deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
          deployment_revision: rev_01a2aef421897596b7337752e81b10fc
          principal: user:dev
          turn: 2
          status: succeeded
          binding: payments
          action: refund
          skill:
            id: payments
            source: local
            version: 1
          binding_version: 1
          effect: write
          idempotency: none
          arguments:
            order_id: "7"
            cents: 4200
          original_arguments: null
          raw_arguments: null
          digest: f233a4e91a726004a0d4489f57c45135ec287453c68aa7e6059c9057a24ebe89
          request:
            method: POST
            url: https://pay.example.com/orders/7/refunds
            headers:
              content-type: application/json
              idempotency-key: call_01a2aef58cc5716e92376c275ba6c81f
            body: "{\"cents\":4200}"
            auth:
              credential: payments-key
          policy_decision: require_approval
          tainted: false
          approval: apr_01a2aef58cc972b299951d3ba4cf9a2c
          compensates: null
          simulated: false
          attempts: 1
          send_by: "2026-12-25T20:47:42.714648Z"
          settle_after: "2026-12-25T20:48:12.714648Z"
          output:
            id: re_00c7935b
            order_id: "7"
            cents: 4200
          warning: null
          error: null
          created_at: "2026-12-25T20:47:37.673335Z"
          updated_at: "2026-12-25T20:47:37.733644Z"
        run:
          id: run_01a2aef58c9c7166abceb8b8b646f8c8
          kind: reply
          session: sess_01a2aef58c9b71109a1793f5617a8e7c
          deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
          status: completed
          wake: null
          blocked_by: null
          input: Refund order 7
          reply: I have refunded $42.00 for order 7.
          interim_reply: null
          error: null
          usage:
            input_tokens: 1878
            cached_input_tokens: 0
            cache_write_input_tokens: 0
            output_tokens: 120
            reasoning_output_tokens: 0
            total_tokens: 1998
          turns: 3
          requester: user:dev
          via: null
          parent: null
          root: run_01a2aef58c9c7166abceb8b8b646f8c8
          simulated: false
          cancel_requested: false
          compensation: null
          metadata:
            ticket: "1042"
          created_at: "2026-12-25T20:47:37.627960Z"
          updated_at: "2026-12-25T20:47:37.741491Z"
          ended_at: "2026-12-25T20:47:37.741491Z"
          version: 7
          artifacts: []
    DecisionResult:
      type: object
      required:
      - id
      properties:
        id:
          type: string
          description: The approval's.
        approval:
          oneOf:
          - $ref: "#/components/schemas/Approval"
          - type: "null"
        action_call:
          oneOf:
          - $ref: "#/components/schemas/ActionCall"
          - type: "null"
        error:
          oneOf:
          - $ref: "#/components/schemas/ErrorDetail"
            description: Set, in place of those two, if this decision was refused.
          - type: "null"
    DecisionResults:
      type: object
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/DecisionResult"
          description: In the order of the request.
    DeliveryReceipt:
      type: object
      required:
      - channel
      - reference
      - response
      - delivered_at
      properties:
        channel:
          $ref: "#/components/schemas/OutreachChannel"
        reference:
          type: string
          description: The mail's `Message-ID`, or the request's `Idempotency-Key`.
        response:
          type: string
          description: What the receiving server answered.
        delivered_at:
          type: string
          format: date-time
    Deployment:
      type: object
      required:
      - id
      - name
      - agent
      - agent_version
      - policy
      - limits
      - paused
      - created_at
      - updated_at
      - version
      properties:
        id:
          type: string
        name:
          type: string
        agent:
          type:
          - string
          - "null"
          description: "The Agent that answers: for a Team, its lead. Null where only outside agents make calls."
        agent_version:
          type:
          - integer
          - "null"
          format: int32
          description: Later versions of the Agent change nothing here until this is moved.
        team:
          type:
          - string
          - "null"
        team_version:
          type:
          - integer
          - "null"
          format: int32
        policy:
          $ref: "#/components/schemas/Policy"
        warnings:
          type: array
          items:
            type: string
          description: >-
            What in the policy is likely to be a mistake. Given when the deployment is
            saved or read, and not in lists.
        limits:
          $ref: "#/components/schemas/DeploymentLimits"
        mode:
          $ref: "#/components/schemas/DeploymentMode"
        paused:
          type: boolean
          description: A paused deployment starts no Runs and sends nothing.
        retired:
          type: boolean
          description: >-
            A retired one has had its Runs and schedules canceled, and takes no more. Its
            history stays.
        managed_by:
          type:
          - string
          - "null"
          description: The `apply` file that lists it.
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
        version:
          type: integer
          format: int32
      examples:
      - id: dep_01a2aef4210b7676a981b6d78d7bc1ba
        name: support-prod
        agent: agent_01a2aef420957310947a0115a3c941de
        agent_version: 1
        policy:
          rules:
          - when: action == 'refund' && arguments.cents > evidence.get_order.cents
            decision: deny
            reason: A refund cannot be more than the order cost.
          - when: action == 'refund' && arguments.cents > 2000
            decision: require_approval
            reason: Refunds over $20 need a person's approval.
          - when: action == 'refund'
            decision: allow
        limits:
          run_turns: 50
          run_actions: 100
          run_tokens: 5000000
          run_seconds: 3600
          principal_runs_per_minute: null
          principal_tokens_per_day: null
        paused: false
        created_at: "2026-12-25T20:46:04.552460Z"
        updated_at: "2026-12-25T20:46:04.552460Z"
        version: 1
    DeploymentLimits:
      type: object
      properties:
        run_turns:
          type: integer
          format: int32
          default: 50
          minimum: 0
        run_actions:
          type: integer
          format: int32
          default: 100
          minimum: 0
        run_tokens:
          type: integer
          format: int64
          default: 5000000
          minimum: 0
        run_seconds:
          type: integer
          format: int32
          description: Time spent on Turns and calls. Waiting for a person does not count.
          default: 3600
          minimum: 0
        principal_runs_per_minute:
          type:
          - integer
          - "null"
          format: int32
          default: null
          minimum: 0
        principal_tokens_per_day:
          type:
          - integer
          - "null"
          format: int32
          description: By calendar day, in UTC.
          default: null
          minimum: 0
        principal_usd_per_day:
          type:
          - number
          - "null"
          format: double
          description: In US dollars, by calendar day. Models with no `prices` count for nothing.
          default: null
          minimum: 0
        monthly_usd:
          type:
          - number
          - "null"
          format: double
          description: For the whole deployment, by calendar month.
          default: null
          minimum: 0
      additionalProperties: false
    DeploymentMode:
      type: string
      enum:
      - enforce
      - observe
    DraftedAgent:
      type: object
      required:
      - name
      - role
      - instructions
      properties:
        name:
          type: string
        role:
          type: string
        instructions:
          type: string
    EarlierTerms:
      type: object
      required:
      - reason
      - approvers
      - quorum
      properties:
        rule:
          oneOf:
          - $ref: "#/components/schemas/MatchedRule"
          - type: "null"
        reason:
          type: string
        approvers:
          type: array
          items:
            type: string
        quorum:
          type: integer
          format: int32
          minimum: 0
    EditPreview:
      type: object
      required:
      - approval
      - input_schema
      - fixed_arguments
      - changes_who_approves
      - counts_your_vote
      properties:
        approval:
          $ref: "#/components/schemas/Approval"
          description: As it would be after the edit, and before the editor's own vote.
        input_schema:
          type: object
          description: The action's, to make a form from.
        fixed_arguments:
          type: array
          items:
            type: string
          description: The arguments that the binding or the Skill sets, and that no edit can change.
        changes_who_approves:
          type: boolean
          description: Whether other people, or another number of them, would have to approve.
        counts_your_vote:
          type: boolean
          description: Whether the editor's own vote would still count.
    Effect:
      type: string
      enum:
      - read
      - write
      - external
      - destructive
      - internal
    EndUser:
      type: object
      description: >-
        Such a key has no roles, so it reaches only the routes that are open to end
        users.
      required:
      - made_by
      - context
      properties:
        made_by:
          type: string
          description: The key that made it, and that it ends with.
        context:
          type: object
          description: That of the Sessions that it opens.
    EndUserKey:
      type: object
      required:
      - id
      - principal
      - deployment
      - expires_at
      - url
      properties:
        id:
          type: string
        token:
          type:
          - string
          - "null"
          description: The bearer token. It is shown once, and is null in a replay.
        principal:
          type: string
        deployment:
          type: string
        expires_at:
          type: string
          format: date-time
        url:
          type: string
          description: Where an AG-UI client sends its requests.
    ErrorDetail:
      type: object
      required:
      - type
      - message
      - more
      properties:
        type:
          type: string
          description: Stable. Branch on this, not on the message.
        code:
          type: string
          description: "For ClawHub failures: the part of `type` after `clawhub.`."
        message:
          type: string
          description: Names the cause and the remedy.
        more:
          type: string
          description: A link to this server's reference for the type.
    ErrorResponse:
      type: object
      required:
      - error
      properties:
        error:
          $ref: "#/components/schemas/ErrorDetail"
    Escalation:
      type: object
      description: More people to ask, if a call is still held this long after it was first.
      required:
      - after_seconds
      - approvers
      properties:
        after_seconds:
          type: integer
          format: int32
          minimum: 0
        approvers:
          type: array
          items:
            type: string
      additionalProperties: false
    EvaluatedChange:
      type: object
      description: >-
        What the candidate has in place of the live deployment's own. None of it is
        saved.
      properties:
        agent_version:
          type:
          - integer
          - "null"
          format: int32
        team_version:
          type:
          - integer
          - "null"
          format: int32
        instructions:
          type:
          - string
          - "null"
          description: This and the next two are the Agent's, or the Team's lead's.
        model_routing_profile_key:
          type:
          - string
          - "null"
        output_schema:
          type:
          - object
          - "null"
          description: Null removes it.
        profiles:
          type: object
          description: By key.
          additionalProperties:
            $ref: "#/components/schemas/SaveProfile"
          propertyNames:
            type: string
        policy:
          oneOf:
          - $ref: "#/components/schemas/Policy"
          - type: "null"
        limits:
          oneOf:
          - $ref: "#/components/schemas/DeploymentLimits"
          - type: "null"
        bindings:
          type: object
          description: >-
            By name. Each is added, or replaces the binding of that name, and may have
            another Skill.
          additionalProperties:
            $ref: "#/components/schemas/SaveBinding"
          propertyNames:
            type: string
        manifests:
          type: object
          description: "By binding: the content of its Skill, where the catalog lacks that. The binding need not be in `bindings`."
          additionalProperties:
            $ref: "#/components/schemas/Manifest"
          propertyNames:
            type: string
      additionalProperties: false
    Evaluation:
      type: object
      required:
      - id
      - deployment
      - status
      - changed
      - results
      - live_usage
      - candidate_usage
      - usage
      - created_by
      - created_at
      - version
      properties:
        id:
          type: string
        deployment:
          type: string
        status:
          $ref: "#/components/schemas/EvaluationStatus"
        verdict:
          oneOf:
          - $ref: "#/components/schemas/EvaluationVerdict"
            description: Null unless it has completed.
          - type: "null"
        changed:
          type: array
          items:
            type: string
          description: >-
            The fields of the `change` that it tries. Empty if only the live deployment is
            replayed.
        results:
          type: array
          items:
            $ref: "#/components/schemas/CaseResult"
        live_usage:
          $ref: "#/components/schemas/Usage"
          description: Of the Runs on each side.
        candidate_usage:
          $ref: "#/components/schemas/Usage"
        usage:
          $ref: "#/components/schemas/Usage"
          description: Of all its replays and their grading.
        created_by:
          type: string
        created_at:
          type: string
          format: date-time
        ended_at:
          type:
          - string
          - "null"
          format: date-time
        version:
          type: integer
          format: int32
    EvaluationStatus:
      type: string
      enum:
      - running
      - completed
      - canceled
    EvaluationVerdict:
      type: string
      enum:
      - passed
      - regressed
      - inconclusive
    Event:
      allOf:
      - $ref: "#/components/schemas/EventData"
      - type: object
        required:
        - seq
        - created_at
        properties:
          seq:
            type: integer
            format: int64
            description: Counts from 1 in each Session, without gaps.
          run:
            type:
            - string
            - "null"
          created_at:
            type: string
            format: date-time
      examples:
      - seq: 12
        run: run_01a2aef58c9c7166abceb8b8b646f8c8
        created_at: "2026-12-25T20:47:37.673335Z"
        type: approval.requested
        data:
          approval: apr_01a2aef58cc972b299951d3ba4cf9a2c
          action_call: call_01a2aef58cc5716e92376c275ba6c81f
          reason: Refunds over $20 need a person's approval.
    EventData:
      oneOf:
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - owner
            properties:
              owner:
                type: string
              via:
                type:
                - string
                - "null"
          type:
            type: string
            enum:
            - session.opened
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - action_call
            properties:
              action_call:
                type: string
          type:
            type: string
            enum:
            - session.tainted
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - summary
            - usage
            properties:
              summary:
                type: string
              usage:
                $ref: "#/components/schemas/Usage"
          type:
            type: string
            enum:
            - session.summarised
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - role
            - text
            - interim
            properties:
              role:
                $ref: "#/components/schemas/MessageRole"
              text:
                type: string
              interim:
                type: boolean
              thread:
                type:
                - string
                - "null"
              artifacts:
                type: array
                items:
                  $ref: "#/components/schemas/Artifact"
          type:
            type: string
            enum:
            - message.created
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - requester
            properties:
              requester:
                type: string
              via:
                type:
                - string
                - "null"
          type:
            type: string
            enum:
            - run.queued
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - agent_version
            properties:
              agent_version:
                type: integer
                format: int32
                description: 0 if the deployment has no Agent.
          type:
            type: string
            enum:
            - run.started
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - wake
            properties:
              wake:
                $ref: "#/components/schemas/Wake"
          type:
            type: string
            enum:
            - run.waiting
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
          type:
            type: string
            enum:
            - run.resumed
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - principal
            properties:
              principal:
                type: string
              via:
                type:
                - string
                - "null"
          type:
            type: string
            enum:
            - run.cancel_requested
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - usage
            properties:
              usage:
                $ref: "#/components/schemas/Usage"
          type:
            type: string
            enum:
            - run.completed
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - error
            properties:
              error:
                $ref: "#/components/schemas/Failure"
          type:
            type: string
            enum:
            - run.failed
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
          type:
            type: string
            enum:
            - run.canceled
      - type: object
        description: The outside agent that made a gateway call has been given its result.
        required:
        - data
        - type
        properties:
          data:
            type: object
            description: The outside agent that made a gateway call has been given its result.
          type:
            type: string
            enum:
            - run.collected
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - turn
            - provider
            - model
            - usage
            properties:
              turn:
                type: integer
                format: int32
                minimum: 0
              provider:
                $ref: "#/components/schemas/Provider"
              model:
                type: string
              usage:
                $ref: "#/components/schemas/Usage"
          type:
            type: string
            enum:
            - turn.completed
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - turn
            properties:
              turn:
                type: integer
                format: int32
                minimum: 0
          type:
            type: string
            enum:
            - turn.closed
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - model
            - message
            properties:
              model:
                type: string
              message:
                type: string
              retry_at:
                type:
                - string
                - "null"
                format: date-time
          type:
            type: string
            enum:
            - turn.failed
      - type: object
        description: The model's reply is not valid against the `output_schema`.
        required:
        - data
        - type
        properties:
          data:
            type: object
            description: The model's reply is not valid against the `output_schema`.
            required:
            - message
            properties:
              message:
                type: string
          type:
            type: string
            enum:
            - reply.rejected
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - action_call
            - binding
            - action
            - arguments
            properties:
              action_call:
                type: string
              binding:
                type: string
              action:
                type: string
              arguments:
                type: object
          type:
            type: string
            enum:
            - action_call.proposed
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - action_call
            - attempt
            properties:
              action_call:
                type: string
              attempt:
                type: integer
                format: int32
                minimum: 0
          type:
            type: string
            enum:
            - action_call.started
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - action_call
            - reason
            properties:
              action_call:
                type: string
              reason:
                type: string
          type:
            type: string
            enum:
            - action_call.requeued
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - action_call
            - status
            properties:
              action_call:
                type: string
              status:
                $ref: "#/components/schemas/ActionCallStatus"
              error:
                oneOf:
                - $ref: "#/components/schemas/Failure"
                - type: "null"
          type:
            type: string
            enum:
            - action_call.ended
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - action_call
            - settlement
            properties:
              action_call:
                type: string
              settlement:
                $ref: "#/components/schemas/Settlement"
          type:
            type: string
            enum:
            - action_call.settled
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - action_call
            - status
            properties:
              action_call:
                type: string
              status:
                $ref: "#/components/schemas/ActionCallStatus"
              error:
                oneOf:
                - $ref: "#/components/schemas/Failure"
                - type: "null"
          type:
            type: string
            enum:
            - action_call.compensation
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - approval
            - action_call
            - reason
            properties:
              approval:
                type: string
              action_call:
                type: string
              reason:
                type: string
          type:
            type: string
            enum:
            - approval.requested
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - approval
            - decision
            properties:
              approval:
                type: string
              decision:
                $ref: "#/components/schemas/Decision"
          type:
            type: string
            enum:
            - approval.decided
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - approval
            - status
            properties:
              approval:
                type: string
              status:
                $ref: "#/components/schemas/ApprovalStatus"
          type:
            type: string
            enum:
            - approval.closed
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - approval
            properties:
              approval:
                type: string
          type:
            type: string
            enum:
            - approval.reminded
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - approval
            - approvers
            properties:
              approval:
                type: string
              approvers:
                type: array
                items:
                  type: string
          type:
            type: string
            enum:
            - approval.escalated
      - type: object
        description: An approval of one of the conversation's children or tasks.
        required:
        - data
        - type
        properties:
          data:
            type: object
            description: An approval of one of the conversation's children or tasks.
            required:
            - approval
            - status
            properties:
              approval:
                type: string
              status:
                $ref: "#/components/schemas/ApprovalStatus"
          type:
            type: string
            enum:
            - approval.relayed
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - action_call
            - wake
            properties:
              action_call:
                type: string
              wake:
                $ref: "#/components/schemas/Wake"
          type:
            type: string
            enum:
            - action_call.parked
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - child_run
            - status
            properties:
              child_run:
                type: string
              status:
                $ref: "#/components/schemas/RunStatus"
          type:
            type: string
            enum:
            - child.reported
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - task
            - work_run
            properties:
              task:
                type: string
              work_run:
                type: string
          type:
            type: string
            enum:
            - task.started
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - work_run
            - status
            properties:
              work_run:
                type: string
              status:
                $ref: "#/components/schemas/RunStatus"
          type:
            type: string
            enum:
            - task.ended
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - schedule
            - status
            properties:
              schedule:
                type: string
              status:
                $ref: "#/components/schemas/ScheduleStatus"
              next_at:
                type:
                - string
                - "null"
                format: date-time
          type:
            type: string
            enum:
            - schedule.changed
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - credential_request
            - status
            properties:
              credential_request:
                type: string
              status:
                $ref: "#/components/schemas/RequestStatus"
          type:
            type: string
            enum:
            - credential_request.changed
      - type: object
        required:
        - data
        - type
        properties:
          data:
            type: object
            required:
            - setup_request
            - status
            - phase
            properties:
              setup_request:
                type: string
              status:
                $ref: "#/components/schemas/RequestStatus"
              phase:
                $ref: "#/components/schemas/SetupPhase"
          type:
            type: string
            enum:
            - setup_request.changed
      description: New types may be added. Skip those you do not know.
    Evidence:
      type: object
      description: An earlier successful call that the Session must have.
      required:
      - action
      properties:
        action:
          type: string
        matching:
          type: array
          items:
            type: string
          description: Arguments that must be equal in both calls.
        unchanged:
          type: array
          items:
            type: string
          description: >-
            JSON Pointers into its output. A call that was held repeats the read, and is
            sent only if these are the same.
      additionalProperties: false
    EvidenceDifference:
      type: object
      required:
      - action
      - field
      - before
      - after
      properties:
        action:
          type: string
        field:
          type: string
          description: A JSON Pointer into its output.
        before: {}
        after: {}
    Executor:
      type: string
      description: Who executes the calls of `runner` actions.
      enum:
      - countersign
      - caller
    Expecting:
      type: object
      description: The body of a command that takes nothing else.
      properties:
        expected_version:
          type:
          - integer
          - "null"
          format: int32
          description: Refuses the request unless the record is at this version.
      additionalProperties: false
      examples:
      - expected_version: 1
    ExpireKey:
      type: object
      properties:
        expires_at:
          type:
          - string
          - "null"
          format: date-time
          description: The default is now.
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - expires_at: "2030-01-01T00:00:00Z"
    Failure:
      type: object
      required:
      - code
      - message
      properties:
        code:
          $ref: "#/components/schemas/FailureCode"
        message:
          type: string
    FailureCode:
      type: string
      enum:
      - unknown_action
      - invalid_arguments
      - evidence_required
      - invalid_observation_ref
      - not_a_correction
      - policy_denied
      - missing_context
      - repeated_failure
      - repeated_rejection
      - one_correction_only
      - binding_changed
      - rejected
      - changes_requested
      - approval_expired
      - canceled
      - http_error
      - tool_error
      - not_applied
      - runner_unavailable
      - definition_changed
      - mail_refused
      - page_changed
      - browser_lost
      - rate_limited
      - timeout
      - connection_failed
      - address_refused
      - credential_unavailable
      - token_refused
      - invalid_output
      - not_found
      - not_possible
      - outcome_unknown
      - too_many_failures
      - limit_exceeded
      - budget_exceeded
      - tenant_disabled
      - model_unavailable
      - model_output_incomplete
      - context_exceeded
      - worker_lost
      - no_compensation
      - compensation_incomplete
    FeedEntry:
      type: object
      properties:
        title:
          type:
          - string
          - "null"
        url:
          type:
          - string
          - "null"
        summary:
          type:
          - string
          - "null"
        published_at:
          type:
          - string
          - "null"
          format: date-time
    FileKind:
      type: string
      enum:
      - image
      - pdf
      - text
    GivenCall:
      type: object
      required:
      - binding
      - action
      properties:
        binding:
          type: string
        action:
          type: string
        arguments:
          type: object
      additionalProperties: false
    Heartbeat:
      type: object
      required:
      - cancel_requested
      properties:
        cancel_requested:
          type: boolean
          description: >-
            True once the Run is canceled, or the claim has lapsed or timed out. Report a
            result all the same.
    HttpAction:
      type: object
      required:
      - method
      - url
      properties:
        method:
          $ref: "#/components/schemas/HttpMethod"
        url:
          type: string
          description: >-
            Arguments fill `{name}` after the host. The rest go in the query (GET, DELETE)
            or the body.
        auth:
          oneOf:
          - $ref: "#/components/schemas/HttpAuth"
          - type: "null"
        headers:
          type: object
          additionalProperties:
            type: string
          propertyNames:
            type: string
        body:
          $ref: "#/components/schemas/BodyFormat"
        body_argument:
          type:
          - string
          - "null"
          description: The one argument whose value is the whole body, as for a list.
        files:
          type: array
          items:
            type: string
          description: "With `multipart`: the arguments that name an artifact, or a list of them, to send as files."
        list_content_type:
          type:
          - string
          - "null"
          description: The `Content-Type` of a body that is a list, as for a JSON patch.
        parameters:
          type: object
          description: Arguments that go elsewhere, or are written otherwise, than by default.
          additionalProperties:
            $ref: "#/components/schemas/HttpParameter"
          propertyNames:
            type: string
      additionalProperties: false
    HttpAuth:
      type: object
      description: >-
        Where the secret goes. The default is the `Authorization` header, after `Bearer
        ` or `Basic `.
      required:
      - credential
      properties:
        credential:
          type: string
          description: >-
            In a manifest, one of its `credentials`. In a request, the credential bound to
            that slot.
        header:
          type:
          - string
          - "null"
        prefix:
          type:
          - string
          - "null"
        query:
          type:
          - string
          - "null"
          description: A query parameter to use in place of a header.
      additionalProperties: false
    HttpMethod:
      type: string
      enum:
      - GET
      - POST
      - PUT
      - PATCH
      - DELETE
    HttpParameter:
      type: object
      required:
      - in
      properties:
        in:
          $ref: "#/components/schemas/HttpParameterPlace"
        name:
          type:
          - string
          - "null"
          description: What the service calls it. The default is the argument's name.
        style:
          $ref: "#/components/schemas/HttpParameterStyle"
      additionalProperties: false
    HttpParameterPlace:
      type: string
      enum:
      - query
      - header
      - body
      - path
    HttpParameterStyle:
      type: string
      enum:
      - repeat
      - indexed
      - spread
      - comma
      - space
      - pipe
      - json
    HttpRequest:
      type: object
      description: The request exactly as it is sent, but for the secret.
      required:
      - method
      - url
      - headers
      properties:
        method:
          $ref: "#/components/schemas/HttpMethod"
        url:
          type: string
        headers:
          type: object
          additionalProperties:
            type: string
          propertyNames:
            type: string
        body:
          type:
          - string
          - "null"
        upload:
          oneOf:
          - $ref: "#/components/schemas/HttpUpload"
            description: In place of `body`.
          - type: "null"
        auth:
          oneOf:
          - $ref: "#/components/schemas/HttpAuth"
          - type: "null"
        service_defaults:
          type: object
          description: "Not sent: what the service says that it uses for arguments that were left out, by a path such as `lines[].count`."
    HttpUpload:
      type: object
      required:
      - multipart
      - fields
      - files
      properties:
        multipart:
          type: boolean
          description: False if the one file is the whole body.
        fields:
          type: array
          items:
            $ref: "#/components/schemas/HttpUploadPart"
        files:
          type: array
          items:
            $ref: "#/components/schemas/HttpUploadPart"
          description: Each `value` is an artifact's id.
    HttpUploadPart:
      type: object
      required:
      - name
      - value
      properties:
        name:
          type: string
        value:
          type: string
    Idempotency:
      type: string
      enum:
      - none
      - keyed
    IfBusy:
      type: string
      description: What a message does when its Session is still answering another.
      enum:
      - queue
      - reject
      - cancel_waiting
    ImportAuth:
      type: object
      description: How every operation authenticates, whatever the document says of each.
      properties:
        scheme:
          type:
          - string
          - "null"
          description: One of the document's security schemes. The default is each operation's first.
        prefix:
          type:
          - string
          - "null"
          description: What goes before the secret in its header, such as `token `.
      additionalProperties: false
    ImportedSkill:
      allOf:
      - $ref: "#/components/schemas/Skill"
      - type: object
        required:
        - skipped
        - overrides
        properties:
          skipped:
            type: array
            items:
              $ref: "#/components/schemas/SkippedAction"
            description: What could not be imported.
          overrides:
            type: object
            description: All that now apply, and that the next import will keep.
            additionalProperties:
              $ref: "#/components/schemas/ActionOverride"
            propertyNames:
              type: string
      examples:
      - id: tides
        source: openapi:tides
        version: 1
        digest: 9a6c513ecd29d72fed2874e1eb3dbddc4518592c804cb929666208038fc38b49
        description: Tide tables
        instructions: null
        files: {}
        credentials: {}
        actions:
          list_ports:
            description: List ports.
            effect: read
            idempotency: none
            input_schema:
              type: object
              properties: {}
              required: []
              additionalProperties: false
            untrusted_output: false
            http:
              method: GET
              url: https://tides.example.com/ports
              body: none
        folder: null
        created_at: "2026-12-26T07:01:18.805131Z"
        skipped:
        - name: peek
          reason: The method HEAD is not supported.
        overrides: {}
    Key:
      type: object
      required:
      - id
      - principal
      - roles
      - acts_for
      - created_at
      - version
      properties:
        id:
          type: string
        principal:
          type: string
        roles:
          type: array
          items:
            $ref: "#/components/schemas/Role"
        label:
          type:
          - string
          - "null"
        deployments:
          type:
          - array
          - "null"
          items:
            type: string
          description: The deployments that the key is limited to. Null means all.
        acts_for:
          type: array
          items:
            type: string
          description: Principals that the key may name in `countersign-on-behalf-of`.
        pools:
          type: array
          items:
            type: string
          description: The pools that a `runner` key serves.
        groups:
          type: array
          items:
            type: string
          description: What a rule's `approvers` can name as `group:NAME`.
        sign_in:
          type: boolean
          description: Whether signing in with the tenant's provider made it.
        end_user:
          oneOf:
          - $ref: "#/components/schemas/EndUser"
          - type: "null"
        expires_at:
          type:
          - string
          - "null"
          format: date-time
        revoked_at:
          type:
          - string
          - "null"
          format: date-time
        created_at:
          type: string
          format: date-time
        version:
          type: integer
          format: int32
      examples:
      - id: key_01a2aef58c9373a9bb0afb9207afec02
        principal: user:bo
        roles:
        - approver
        label: null
        deployments: null
        acts_for: []
        expires_at: null
        revoked_at: null
        created_at: "2026-12-25T20:47:37.619384Z"
        version: 1
    ListedDecision:
      type: object
      required:
      - approval
      - decision
      - digest
      properties:
        approval:
          type: string
          description: The approval's id.
        decision:
          $ref: "#/components/schemas/DecisionKind"
        digest:
          type: string
          description: The digest that the reviewer saw.
        reason:
          type:
          - string
          - "null"
      additionalProperties: false
    LongContextPrices:
      type: object
      description: >-
        They replace the others for the whole of a request with more input than
        `above_input_tokens`.
      required:
      - above_input_tokens
      - input
      - output
      properties:
        above_input_tokens:
          type: integer
          format: int32
          minimum: 0
        input:
          type: number
          format: double
          minimum: 0
        output:
          type: number
          format: double
          minimum: 0
        cached_input:
          type:
          - number
          - "null"
          format: double
          minimum: 0
        cache_write_input:
          type:
          - number
          - "null"
          format: double
          minimum: 0
      additionalProperties: false
    MailSettings:
      type: object
      required:
      - from
      - smtp
      properties:
        from:
          type: string
          description: As in `Countersign <approvals@example.com>`.
        smtp:
          type: object
          description: The server's `host`, and any `port`, `tls` and `root_certificate`.
        credential:
          type:
          - string
          - "null"
          description: The name of a `basic` credential for the server.
        to:
          type: array
          items:
            type: string
          description: Who gets every event.
        approvers:
          type: object
          description: The addresses of each principal or group that a rule's `approvers` may name.
          additionalProperties:
            type: array
            items:
              type: string
          propertyNames:
            type: string
      additionalProperties: false
    Manifest:
      type: object
      required:
      - id
      - description
      properties:
        id:
          type: string
        description:
          type: string
        instructions:
          type:
          - string
          - "null"
        files:
          type: object
          description: Text files, by path, that the model can load on demand.
          additionalProperties:
            type: string
          propertyNames:
            type: string
        credentials:
          type: object
          description: Slots that a binding fills with credentials.
          additionalProperties:
            $ref: "#/components/schemas/CredentialSlot"
          propertyNames:
            type: string
        actions:
          type: object
          additionalProperties:
            $ref: "#/components/schemas/Action"
          propertyNames:
            type: string
      additionalProperties: false
      examples:
      - id: payments
        description: Look up orders.
        actions:
          get_order:
            description: Read one order.
            effect: read
            input_schema:
              type: object
              properties:
                order_id:
                  type: string
              required:
              - order_id
            http:
              method: GET
              url: https://pay.example.com/orders/{order_id}
    MatchedRule:
      type: object
      description: The rule that decided a call.
      required:
      - index
      - when
      properties:
        index:
          type: integer
          description: Its place in `policy.rules`, from 0.
          minimum: 0
        when:
          type: string
    McpAction:
      type: object
      required:
      - url
      - tool
      - digest
      properties:
        url:
          type: string
        tool:
          type: string
          description: The tool's name at the server.
        digest:
          type: string
          description: Of its definition. A call is refused once the server's differs.
        auth:
          oneOf:
          - $ref: "#/components/schemas/HttpAuth"
          - type: "null"
        hints:
          type:
          - object
          - "null"
          description: The server's annotations. They are shown, and decide nothing.
      additionalProperties: false
    McpImport:
      type: object
      required:
      - url
      properties:
        url:
          type: string
          description: The server's streamable HTTP endpoint.
        credential:
          type:
          - string
          - "null"
          description: Used to read the tools, and by bindings that name no other.
        tools:
          type:
          - array
          - "null"
          items:
            type: string
          description: The names of the tools to take. The default is all.
      additionalProperties: false
    McpRequest:
      type: object
      description: One JSON-RPC message.
      required:
      - jsonrpc
      - method
      properties:
        jsonrpc:
          type: string
        id:
          description: Left out, the message is a notification.
        method:
          type: string
        params:
          type:
          - object
          - "null"
      examples:
      - jsonrpc: "2.0"
        id: 1
        method: tools/list
    McpResponse:
      type: object
      required:
      - jsonrpc
      - id
      properties:
        jsonrpc:
          type: string
        id: {}
        result:
          type: object
        error:
          type: object
      examples:
      - jsonrpc: "2.0"
        id: 1
        result:
          tools: []
    Message:
      type: object
      description: What an end user should see of a Session.
      required:
      - seq
      - role
      - text
      - interim
      - artifacts
      - created_at
      properties:
        seq:
          type: integer
          format: int64
        run:
          type:
          - string
          - "null"
        role:
          $ref: "#/components/schemas/MessageRole"
        text:
          type: string
        interim:
          type: boolean
          description: True for text that the model wrote on its way to the reply.
        thread:
          type:
          - string
          - "null"
        artifacts:
          type: array
          items:
            $ref: "#/components/schemas/Artifact"
          description: The files that go with it.
        created_at:
          type: string
          format: date-time
      examples:
      - seq: 21
        run: run_01a2aef58c9c7166abceb8b8b646f8c8
        role: assistant
        text: I have refunded $42.00 for order 7.
        interim: false
        created_at: "2026-12-25T20:47:37.741491Z"
        artifacts: []
    MessageRole:
      type: string
      enum:
      - user
      - assistant
    Model:
      type: object
      required:
      - provider
      - model
      properties:
        provider:
          $ref: "#/components/schemas/Provider"
        model:
          type: string
        base_url:
          type:
          - string
          - "null"
          description: |-
            The API's root with its version, such as `http://127.0.0.1:9000/v1`, or the endpoint's whole
            address. It may have a query. The default is the provider's own.
        credential:
          type:
          - string
          - "null"
          description: The name of the credential that holds the API key.
        auth:
          oneOf:
          - $ref: "#/components/schemas/ModelAuth"
          - type: "null"
        headers:
          type: object
          description: Sent with each request. They are not secret.
          additionalProperties:
            type: string
          propertyNames:
            type: string
        context_window:
          type:
          - integer
          - "null"
          format: int32
          description: In tokens. The default is 128,000.
          minimum: 0
        max_output_tokens:
          type:
          - integer
          - "null"
          format: int32
          minimum: 0
        provider_options:
          type:
          - object
          - "null"
          description: Fields to add to each request to the provider.
        stream:
          type: boolean
          description: Whether to ask the provider for a streamed answer.
        silence_seconds:
          type:
          - integer
          - "null"
          format: int32
          description: >-
            How long the provider may send nothing before the attempt is given up. The
            default is 120.
          minimum: 0
        cloud:
          oneOf:
          - $ref: "#/components/schemas/ModelCloud"
            description: Where the model is bought, if not from its maker.
          - type: "null"
        region:
          type:
          - string
          - "null"
          description: For `bedrock` and `vertex`.
        project:
          type:
          - string
          - "null"
          description: For `vertex`.
        aws_role:
          type:
          - boolean
          - "null"
          description: "For `bedrock`, in place of a `credential`: signs with the server's own role, if the operator allows that."
        accepts:
          type:
          - array
          - "null"
          items:
            $ref: "#/components/schemas/FileKind"
          description: The kinds of file that it can be shown. The default is all.
        structured_output:
          type:
          - boolean
          - "null"
          description: >-
            False keeps an `output_schema` out of the provider's own field for it. The
            model is still told of it.
        prices:
          oneOf:
          - $ref: "#/components/schemas/ModelPrices"
          - type: "null"
      additionalProperties: false
    ModelAuth:
      type: object
      description: Where the API key goes, in place of the provider's usual header.
      required:
      - header
      properties:
        header:
          type: string
        prefix:
          type:
          - string
          - "null"
          description: >-
            What goes before the key. The default is `Bearer ` in `Authorization`, and
            nothing elsewhere.
      additionalProperties: false
    ModelCheck:
      type: object
      required:
      - provider
      - model
      - ok
      - steps
      - warnings
      - milliseconds
      - usage
      properties:
        provider:
          $ref: "#/components/schemas/Provider"
        model:
          type: string
        ok:
          type: boolean
        steps:
          type: array
          items:
            $ref: "#/components/schemas/ModelCheckStep"
          description: In order, up to the first that failed.
        warnings:
          type: array
          items:
            type: string
        milliseconds:
          type: integer
          format: int64
          minimum: 0
        usage:
          $ref: "#/components/schemas/Usage"
    ModelCheckStep:
      type: object
      required:
      - step
      - ok
      properties:
        step:
          $ref: "#/components/schemas/ModelCheckStepName"
        ok:
          type: boolean
        message:
          type:
          - string
          - "null"
          description: Why not.
    ModelCheckStepName:
      type: string
      enum:
      - answers
      - calls_a_tool
      - reads_its_result
      - reports_usage
    ModelCloud:
      type: string
      enum:
      - azure
      - bedrock
      - vertex
    ModelPrices:
      type: object
      description: In US dollars for a million tokens.
      required:
      - input
      - output
      properties:
        input:
          type: number
          format: double
          minimum: 0
        output:
          type: number
          format: double
          description: Reasoning is output.
          minimum: 0
        cached_input:
          type:
          - number
          - "null"
          format: double
          description: For input read from the provider's cache. The default is `input`.
          minimum: 0
        cache_write_input:
          type:
          - number
          - "null"
          format: double
          description: For input written to it. The default is `input`.
          minimum: 0
        long_context:
          oneOf:
          - $ref: "#/components/schemas/LongContextPrices"
          - type: "null"
      additionalProperties: false
    ModelRoutingProfile:
      type: object
      required:
      - key
      - models
      - updated_at
      - version
      properties:
        key:
          type: string
        models:
          type: array
          items:
            $ref: "#/components/schemas/Model"
          description: In order of preference.
        updated_at:
          type: string
          format: date-time
        version:
          type: integer
          format: int32
      examples:
      - key: default
        models:
        - provider: openai_chat
          model: local
          base_url: http://127.0.0.1:9000/v1
          credential: null
          context_window: null
          max_output_tokens: null
          provider_options: null
          stream: false
        updated_at: "2026-12-25T20:46:04.224526Z"
        version: 1
    NewAgent:
      type: object
      required:
      - name
      - instructions
      - model_routing_profile_key
      properties:
        name:
          type: string
        description:
          type: string
        instructions:
          type: string
        model_routing_profile_key:
          type: string
        output_schema:
          type:
          - object
          - "null"
          description: A JSON Schema for its replies. Each completed Run then has `output`.
      additionalProperties: false
      examples:
      - name: support
        instructions: Help customers with their orders.
        model_routing_profile_key: default
    NewAgentDraft:
      type: object
      required:
      - prompt
      - model_routing_profile_key
      properties:
        prompt:
          type: string
        model_routing_profile_key:
          type: string
      additionalProperties: false
      examples:
      - prompt: An Agent that refunds damaged orders.
        model_routing_profile_key: default
    NewChangePlan:
      type: object
      properties:
        policy:
          oneOf:
          - $ref: "#/components/schemas/Policy"
          - type: "null"
        bindings:
          type: object
          description: >-
            By name, as they would be saved. Another version of the Skill stands for an
            upgrade with `carry_over`.
          additionalProperties:
            $ref: "#/components/schemas/SaveBinding"
          propertyNames:
            type: string
        manifests:
          type: object
          description: By binding, the content of a version that is not in the catalog yet.
          additionalProperties:
            $ref: "#/components/schemas/Manifest"
          propertyNames:
            type: string
        retired:
          type: boolean
      additionalProperties: false
      examples:
      - policy:
          rules:
          - when: action == 'refund'
            decision: require_approval
            quorum: 2
    NewClaims:
      type: object
      required:
      - runner
      properties:
        pool:
          type:
          - string
          - "null"
          description: Give this or `run`.
        run:
          type:
          - string
          - "null"
          description: "A Run that you started with `executor`: `caller`."
        runner:
          type: string
          description: This process's name, in at most 94 letters, digits and `._-:@`.
        limit:
          type:
          - integer
          - "null"
          format: int32
          description: >-
            How many calls it has room for. The default is 1 for a pool, and all that are
            ready for a Run.
          maximum: 64
          minimum: 1
        skills:
          type:
          - array
          - "null"
          items:
            type: string
          description: The ids of the Skills that it can execute. The default is all of the pool's.
      additionalProperties: false
      examples:
      - pool: billing
        runner: web-1
        limit: 8
    NewClawHubInstall:
      type: object
      properties:
        version:
          type:
          - string
          - "null"
          description: The publisher's version. The default is the latest.
        source_digest:
          type:
          - string
          - "null"
          description: Refuses any files but those of a verification that gave this.
        force:
          type: boolean
          description: Replaces stored files that were modified. It never overrides a pin or a verdict.
      additionalProperties: false
      examples:
      - version: "1.0.0"
    NewDecision:
      type: object
      required:
      - decision
      properties:
        decision:
          $ref: "#/components/schemas/DecisionKind"
        reason:
          type:
          - string
          - "null"
          description: Shown to the model with a rejection or a request for changes.
        arguments:
          type:
          - object
          - "null"
          description: "With `approve`: the whole arguments to send instead. They pass admission again."
        digest:
          type:
          - string
          - "null"
          description: The digest that the reviewer saw. Required once the arguments have been edited.
        expected_version:
          type:
          - integer
          - "null"
          format: int32
        standing:
          oneOf:
          - $ref: "#/components/schemas/NewStanding"
            description: "With `approve`, where the approval has `allow_standing`: also approves later calls like it."
          - type: "null"
      additionalProperties: false
      examples:
      - decision: approve
    NewDecisions:
      type: object
      required:
      - decisions
      properties:
        decisions:
          type: array
          items:
            $ref: "#/components/schemas/ListedDecision"
      additionalProperties: false
      examples:
      - decisions:
        - approval: apr_01a2aef58cc5716e92376c275ba6c820
          decision: approve
          digest: 9f2c
    NewDeployment:
      type: object
      required:
      - name
      properties:
        name:
          type: string
        agent:
          type:
          - string
          - "null"
          description: >-
            An Agent's id or name. Give this or `team`, or neither if only outside agents
            will make calls.
        agent_version:
          type:
          - integer
          - "null"
          format: int32
          description: The default is the Agent's latest version.
        team:
          type:
          - string
          - "null"
          description: A Team's id or name.
        team_version:
          type:
          - integer
          - "null"
          format: int32
          description: The default is the Team's latest version.
        policy:
          $ref: "#/components/schemas/Policy"
        limits:
          $ref: "#/components/schemas/DeploymentLimits"
        mode:
          $ref: "#/components/schemas/DeploymentMode"
        managed_by:
          type:
          - string
          - "null"
      additionalProperties: false
      examples:
      - name: support-prod
        agent: support
        policy:
          rules:
          - when: action == 'refund' && arguments.cents <= 2000
            decision: allow
    NewEditPreview:
      type: object
      properties:
        arguments:
          type:
          - object
          - "null"
          description: The whole arguments. Left out, the call is shown as it is.
      additionalProperties: false
      examples:
      - arguments:
          order_id: "7"
          cents: 300
    NewEndUserKey:
      type: object
      required:
      - principal
      properties:
        principal:
          type: string
          description: One that your key's `acts_for` covers.
        context:
          type: object
          description: >-
            Facts for policy and fixed arguments. The browser can neither read nor change
            them.
        expires_in_seconds:
          type:
          - integer
          - "null"
          format: int32
          description: The default is 900.
          maximum: 86400
          minimum: 1
      additionalProperties: false
      examples:
      - principal: customer:42
        context:
          customer_id: "42"
    NewEvaluation:
      type: object
      required:
      - deployment
      properties:
        deployment:
          type: string
          description: Its id or name.
        change:
          oneOf:
          - $ref: "#/components/schemas/EvaluatedChange"
            description: Left out, only the live deployment is replayed.
          - type: "null"
        cases:
          type:
          - array
          - "null"
          items:
            type: string
          description: Their names. The default is all of the deployment's.
        trials:
          type:
          - integer
          - "null"
          format: int32
          description: How often each case is replayed on each side. The default is 1.
          maximum: 10
          minimum: 1
        grader_profile:
          type:
          - string
          - "null"
          description: The profile that judges rubrics. The default is the live Agent's.
      additionalProperties: false
      examples:
      - deployment: support-prod
        change:
          instructions: Help customers, briefly.
    NewKey:
      type: object
      required:
      - principal
      - roles
      properties:
        principal:
          type: string
        roles:
          type: array
          items:
            $ref: "#/components/schemas/Role"
        label:
          type:
          - string
          - "null"
        deployments:
          type:
          - array
          - "null"
          items:
            type: string
          description: Limits the key to these deployments, by id or name.
        acts_for:
          type: array
          items:
            type: string
          description: Principals, or prefixes that end in `*` such as `customer:*`.
        pools:
          type: array
          items:
            type: string
          description: "With the role `runner`: the pools that it may serve."
        groups:
          type: array
          items:
            type: string
          description: What a rule's `approvers` can name as `group:NAME`.
        expires_at:
          type:
          - string
          - "null"
          format: date-time
      additionalProperties: false
      examples:
      - principal: user:bo
        roles:
        - approver
    NewOpenApiOutline:
      type: object
      properties:
        document:
          description: The document as an object, or as JSON or YAML text. Give this or `url`.
        url:
          type:
          - string
          - "null"
      additionalProperties: false
      examples:
      - document:
          openapi: "3.1.0"
          paths:
            /orders:
              get:
                operationId: listOrders
                tags:
                - orders
    NewOutreachDelivery:
      type: object
      properties:
        deployment:
          type:
          - string
          - "null"
          description: Needed only if the project has none.
        binding:
          type:
          - string
          - "null"
          description: Needed only if several of its bindings grant `deliver`.
      additionalProperties: false
      examples:
      - deployment: support-prod
    NewOutreachMessage:
      type: object
      required:
      - body
      properties:
        direction:
          $ref: "#/components/schemas/OutreachDirection"
          description: >-
            An `outbound` message is a draft, and an `inbound` one is a reply that you
            received.
        body:
          type: string
      additionalProperties: false
      examples:
      - body: Hello Ana, we read your post.
    NewOutreachThread:
      type: object
      required:
      - project
      - recipient
      - subject
      properties:
        project:
          type: string
          description: By id or name.
        observation:
          type:
          - string
          - "null"
          description: One of the project's, that led to this.
        recipient:
          type: string
          description: A mail address, or a URL that messages are posted to.
        subject:
          type: string
      additionalProperties: false
      examples:
      - project: launch
        recipient: ana@example.com
        subject: Your post
    NewPolicyTrial:
      type: object
      required:
      - policy
      properties:
        policy:
          $ref: "#/components/schemas/Policy"
        limit:
          type:
          - integer
          - "null"
          format: int32
          description: How many of the latest calls to look at. The default is 200.
          maximum: 1000
          minimum: 1
      additionalProperties: false
      examples:
      - policy:
          rules:
          - when: action == 'refund' && arguments.cents <= 5000
            decision: allow
    NewProject:
      type: object
      required:
      - name
      properties:
        name:
          type: string
        description:
          type: string
        deployment:
          type:
          - string
          - "null"
          description: By id or name.
      additionalProperties: false
      examples:
      - name: launch
        deployment: support-prod
    NewRun:
      type: object
      properties:
        input:
          type: string
          description: "The message. With `calls` it is optional: the agent's own words, for a reviewer."
        deployment:
          type:
          - string
          - "null"
          description: Opens a new Session with this deployment, by id or name.
        session:
          type:
          - string
          - "null"
          description: Continues this Session.
        thread:
          type:
          - string
          - "null"
          description: >-
            A label of the caller's. Replies, tasks and cards that come of this message
            carry it.
        context:
          type:
          - object
          - "null"
          description: "With `deployment`: facts for policy and fixed arguments, fixed for the Session's life."
        metadata:
          type: object
          description: Put on the Run, and on the Session if this opens one.
          additionalProperties:
            type: string
          propertyNames:
            type: string
        if_busy:
          $ref: "#/components/schemas/IfBusy"
        attachments:
          type: array
          items:
            type: string
          description: >-
            Ids of the caller's uploads. The model is shown images, PDFs and texts, and can
            pass any file to actions.
        trusted_attachments:
          type: boolean
          description: Says that nobody untrusted wrote them. Otherwise they taint the Session.
        show_attachments:
          type:
          - boolean
          - "null"
          description: With false, the model is only told of them. The default is true.
        output_schema:
          type:
          - object
          - "null"
          description: >-
            A JSON Schema for the reply, in place of the Agent's. The completed Run then
            has `output`.
        calls:
          type:
          - array
          - "null"
          items:
            $ref: "#/components/schemas/GivenCall"
          description: >-
            An outside agent's calls, in place of a message. They need `deployment` and an
            `Idempotency-Key`.
        conversation:
          type:
          - string
          - "null"
          description: "With `calls`: your name for the conversation, which picks its Session. Left out, the Run has one of its own."
        executor:
          $ref: "#/components/schemas/Executor"
          description: With `calls`.
        tainted:
          type: boolean
          description: "With `calls`: says that the agent has read untrusted content, which taints the conversation."
      additionalProperties: false
      examples:
      - deployment: support-prod
        input: Refund order 7
    NewSchedule:
      type: object
      required:
      - deployment
      - instructions
      properties:
        deployment:
          type: string
          description: By id or name.
        name:
          type:
          - string
          - "null"
          description: >-
            Its Runs are requested by `schedule:<name>`. It must be new among the
            deployment's active ones.
        instructions:
          type: string
          description: The message that starts each Run.
        cron:
          type:
          - string
          - "null"
          description: Five fields. Give this, `at` or `in_seconds`.
        at:
          type:
          - string
          - "null"
          description: As in `2027-01-31T09:00`.
        in_seconds:
          type:
          - integer
          - "null"
          format: int32
          minimum: 0
        time_zone:
          type:
          - string
          - "null"
          description: An IANA name. The default is `UTC`.
        context:
          type:
          - object
          - "null"
          description: Facts for policy and fixed arguments.
      additionalProperties: false
      examples:
      - deployment: support-prod
        name: nightly
        instructions: Chase unpaid orders.
        cron: 0 2 * * *
    NewSession:
      type: object
      required:
      - deployment
      properties:
        deployment:
          type: string
          description: A deployment's id or name.
        context:
          type:
          - object
          - "null"
          description: >-
            Facts for policy and fixed arguments. The model does not see them, and they
            never change.
        metadata:
          type: object
          additionalProperties:
            type: string
          propertyNames:
            type: string
      additionalProperties: false
      examples:
      - deployment: support-prod
        context:
          customer_id: "42"
    NewSettlement:
      type: object
      required:
      - action_call
      - outcome
      properties:
        action_call:
          type: string
        outcome:
          $ref: "#/components/schemas/SettlementOutcome"
        output:
          description: "With `applied`: what the service would have answered, which an undo or a rule may need."
        reason:
          type:
          - string
          - "null"
      additionalProperties: false
      examples:
      - action_call: call_0193f5a2c4d87b319e6a0c5d2f4b8a17
        outcome: applied
        output:
          id: re_1
        reason: It is on the statement.
    NewSkillImport:
      type: object
      required:
      - id
      properties:
        id:
          type: string
        description:
          type:
          - string
          - "null"
          description: The default is the service's own.
        instructions:
          type:
          - string
          - "null"
        mcp:
          oneOf:
          - $ref: "#/components/schemas/McpImport"
            description: Give this, `openapi` or `runner`.
          - type: "null"
        openapi:
          oneOf:
          - $ref: "#/components/schemas/OpenApiImport"
          - type: "null"
        runner:
          oneOf:
          - $ref: "#/components/schemas/RunnerImport"
          - type: "null"
        overrides:
          type: object
          description: By action. They add to those of earlier imports, and null forgets an action's.
          additionalProperties:
            $ref: "#/components/schemas/ActionOverride"
          propertyNames:
            type: string
        replace_overrides:
          type: boolean
          description: Forgets the overrides of earlier imports, so that only these apply.
      additionalProperties: false
      examples:
      - id: crm
        mcp:
          url: https://crm.example.com/mcp
        overrides:
          find:
            effect: read
    NewSkillProposal:
      type: object
      required:
      - source_session_ids
      - model_routing_profile_key
      properties:
        source_session_ids:
          type: array
          items:
            type: string
            pattern: ^sess_[0-9a-f]{32}$
          description: Distinct Sessions of one Agent.
          maxItems: 8
          minItems: 1
        model_routing_profile_key:
          type: string
          description: The profile that authors the Skill, and later grades its trials.
          pattern: ^[a-z0-9](?:[a-z0-9._-]{0,93})$
        instructions:
          type:
          - string
          - "null"
          description: What the Skill should be about.
          maxLength: 4096
          minLength: 1
        skill_name:
          type:
          - string
          - "null"
          description: Left out, the model chooses.
          pattern: ^[a-z0-9](?:[a-z0-9._-]{0,93})$
      additionalProperties: false
      examples:
      - source_session_ids:
        - sess_0193f5a2c4d87b319e6a0c5d2f4b8a17
        model_routing_profile_key: default
        instructions: Capture how we handle damaged goods.
        skill_name: damaged-goods
    NewSkillSource:
      type: object
      required:
      - name
      - url
      properties:
        name:
          type: string
        url:
          type: string
          description: The repository's HTTP(S) clone URL.
        branch:
          type:
          - string
          - "null"
          description: The default is `main`.
        path:
          type:
          - string
          - "null"
          description: The folder that holds the Skills' folders. The default is the root.
        credential:
          type:
          - string
          - "null"
          description: A `token` or `basic` credential that lists the repository's origin.
      additionalProperties: false
      examples:
      - name: team
        url: https://git.example.com/acme/skills.git
        branch: main
        path: skills
    NewSourceMonitor:
      type: object
      required:
      - url
      properties:
        url:
          type: string
          description: An RSS, Atom or JSON feed that the source policy allows.
        interval_seconds:
          type:
          - integer
          - "null"
          format: int32
          description: The default is an hour.
          minimum: 60
      additionalProperties: false
      examples:
      - url: https://news.example.com/feeds/all.xml
    NewStanding:
      type: object
      required:
      - scope
      properties:
        scope:
          $ref: "#/components/schemas/StandingScope"
        when:
          type:
          - string
          - "null"
          description: >-
            A CEL condition on `arguments`, `evidence`, `context` and `principal`. The
            default is any call of the action.
        max_calls:
          type:
          - integer
          - "null"
          format: int32
          description: The default is 10.
          minimum: 0
        expires_in_seconds:
          type:
          - integer
          - "null"
          format: int32
          description: The default is an hour.
          minimum: 0
      additionalProperties: false
    NewSubmission:
      type: object
      required:
      - skill_source
      properties:
        skill_source:
          type: string
          description: A Skill source's id or name.
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - skill_source: team
    NewTeam:
      type: object
      required:
      - name
      - lead
      - members
      properties:
        name:
          type: string
        description:
          type: string
        instructions:
          type: string
        lead:
          type: string
          description: The id or name of one of the members' Agents.
        members:
          type: array
          items:
            $ref: "#/components/schemas/NewTeamMember"
      additionalProperties: false
      examples:
      - name: desk
        lead: support
        members:
        - agent: support
          role: Answers customers
    NewTeamMember:
      type: object
      required:
      - agent
      - role
      properties:
        agent:
          type: string
          description: An Agent's id or name.
        agent_version:
          type:
          - integer
          - "null"
          format: int32
          description: The default is the Agent's latest version.
        role:
          type: string
          description: What the lead is told that this member is for.
      additionalProperties: false
    NewUpgrade:
      type: object
      required:
      - to
      - digest
      properties:
        to:
          $ref: "#/components/schemas/UpgradeTarget"
        digest:
          type: string
          description: The plan's.
        reviewed:
          type: boolean
          description: Says that a person has read the plan's findings.
        drain:
          type: boolean
          description: >-
            If calls on the old version are unfinished, holds new ones and upgrades once
            those have ended.
        carry_over:
          type: boolean
          description: |-
            Keeps the unfinished calls that the new version would send the same way. The others are ended,
            or with `drain`, waited for.
        then:
          oneOf:
          - $ref: "#/components/schemas/SaveBinding"
            description: >-
              Settings to save in the same step, after any drain. Its `skill` is the new
              version.
          - type: "null"
      additionalProperties: false
      examples:
      - to:
          version: 2
        digest: 0b1f5c0e7d5c4f6f8a3f1f0a6f1e2d3c4b5a69788796a5b4c3d2e1f00f1e2d3c
        reviewed: true
    NewUpgradePlan:
      type: object
      required:
      - to
      properties:
        to:
          $ref: "#/components/schemas/UpgradeTarget"
      additionalProperties: false
      examples:
      - to:
          version: 2
    NewVerification:
      type: object
      properties:
        deployment:
          type:
          - string
          - "null"
          description: >-
            A deployment of the proposal's Agent. The default is that of the first source
            Session.
        trials:
          type:
          - integer
          - "null"
          format: int32
          description: Pairs of Sessions for each task. The default is 3.
          maximum: 10
          minimum: 1
        tasks:
          type:
          - array
          - "null"
          items:
            $ref: "#/components/schemas/VerificationTask"
          description: Tasks that the author has not seen, to use in place of its own.
          maxItems: 8
          minItems: 1
        require_benefit:
          type: boolean
          description: Whether the Skill must beat the baseline, not just match it.
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - trials: 3
        require_benefit: true
    NewWebhook:
      type: object
      properties:
        url:
          type: string
          description: For `slack_app`, the default is Slack's API. `mail` has none.
        description:
          type: string
        format:
          $ref: "#/components/schemas/WebhookFormat"
        events:
          type:
          - array
          - "null"
          items:
            $ref: "#/components/schemas/WebhookEventType"
          description: The default is all.
        deployments:
          type: array
          items:
            type: string
          description: By id or name. The default is all.
        name:
          type:
          - string
          - "null"
        managed_by:
          type:
          - string
          - "null"
        secret:
          type:
          - string
          - "null"
          description: "The signing secret: `whsec_`, and 32 bytes in base64. Left out, one is made."
          writeOnly: true
        slack:
          oneOf:
          - $ref: "#/components/schemas/SlackApp"
            description: With the format `slack_app`.
          - type: "null"
        mail:
          oneOf:
          - $ref: "#/components/schemas/MailSettings"
            description: With the format `mail`.
          - type: "null"
      additionalProperties: false
      examples:
      - url: https://hooks.example.com/countersign
        events:
        - approval.requested
    NotUndone:
      type: object
      required:
      - action_call
      - action
      - error
      properties:
        action_call:
          type: string
        action:
          type: string
        error:
          $ref: "#/components/schemas/Failure"
    OAuthAuthorization:
      type: object
      required:
      - authorization_url
      - redirect_uri
      - expires_at
      properties:
        authorization_url:
          type: string
          description: For the account's owner to open in a browser.
        redirect_uri:
          type: string
          description: Must be registered with the OAuth server.
        expires_at:
          type: string
          format: date-time
      examples:
      - authorization_url: https://accounts.example.com/authorize?response_type=code&client_id=countersign
        redirect_uri: http://127.0.0.1:8080/oauth/callback
        expires_at: "2026-12-25T20:57:37.627960Z"
    OAuthClient:
      type: object
      required:
      - authorization_url
      - token_url
      - client_id
      properties:
        authorization_url:
          type: string
          description: It may have a query of its own, such as `access_type=offline`.
        token_url:
          type: string
        client_id:
          type: string
        scopes:
          type: array
          items:
            type: string
        secret_in_body:
          type: boolean
          description: >-
            Sends the client secret in the form, for servers that do not take Basic
            authentication.
        resource:
          type:
          - string
          - "null"
          description: What the tokens are for, as in RFC 8707. For an MCP server, its URL.
      additionalProperties: false
    OAuthGrant:
      type: object
      required:
      - status
      - scopes
      - renewable
      properties:
        status:
          $ref: "#/components/schemas/OAuthGrantStatus"
        scopes:
          type: array
          items:
            type: string
          description: As the server granted them.
        expires_at:
          type:
          - string
          - "null"
          format: date-time
          description: Of the access token.
        refresh_at:
          type:
          - string
          - "null"
          format: date-time
          description: >-
            From when the next use refreshes it. Null if the server gave no refresh token,
            or no expiry.
        renewable:
          type: boolean
    OAuthGrantStatus:
      type: string
      enum:
      - active
      - revoked
    Observed:
      type: object
      description: What would have become of a call, had policy been enforced.
      required:
      - decision
      - reason
      properties:
        decision:
          $ref: "#/components/schemas/PolicyDecision"
        reason:
          type: string
    OpenApiImport:
      type: object
      properties:
        document:
          description: The document as an object, or as JSON or YAML text. Give this or `url`.
        url:
          type:
          - string
          - "null"
        base_url:
          type:
          - string
          - "null"
          description: The default is the document's first server.
        operations:
          type:
          - array
          - "null"
          items:
            type: string
          description: >-
            Each an `operationId`, or a method and path such as `GET /orders/{id}`. With no
            `tags` either, all are taken.
        tags:
          type:
          - array
          - "null"
          items:
            type: string
          description: Also takes every operation that has one of these.
        auth:
          oneOf:
          - $ref: "#/components/schemas/ImportAuth"
          - type: "null"
      additionalProperties: false
    OpenApiOperation:
      type: object
      required:
      - name
      - method
      - path
      - tags
      - summary
      properties:
        name:
          type: string
        method:
          type: string
        path:
          type: string
        tags:
          type: array
          items:
            type: string
        summary:
          type: string
    OpenApiOutline:
      type: object
      required:
      - operations
      - tags
      - security_schemes
      properties:
        operations:
          type: array
          items:
            $ref: "#/components/schemas/OpenApiOperation"
        tags:
          type: object
          description: How many operations have each.
          additionalProperties:
            type: integer
            minimum: 0
          propertyNames:
            type: string
        security_schemes:
          type: array
          items:
            $ref: "#/components/schemas/OpenApiSecurityScheme"
    OpenApiSecurityScheme:
      type: object
      required:
      - name
      - kind
      - description
      properties:
        name:
          type: string
        kind:
          type: string
          description: As in `apiKey header Authorization`.
        description:
          type: string
    OutreachChannel:
      type: string
      enum:
      - mail
      - http
    OutreachDelivery:
      type: object
      required:
      - message
      - run
      properties:
        message:
          $ref: "#/components/schemas/OutreachMessage"
        run:
          $ref: "#/components/schemas/Run"
        action_call:
          oneOf:
          - $ref: "#/components/schemas/ActionCall"
            description: Null until a worker has admitted it.
          - type: "null"
    OutreachDirection:
      type: string
      enum:
      - outbound
      - inbound
    OutreachMessage:
      type: object
      required:
      - id
      - thread
      - direction
      - body
      - status
      - created_by
      - created_at
      properties:
        id:
          type: string
        thread:
          type: string
        direction:
          $ref: "#/components/schemas/OutreachDirection"
        body:
          type: string
          description: It never changes. Delivery adds the source policy's disclosure line.
        status:
          $ref: "#/components/schemas/OutreachMessageStatus"
        run:
          type:
          - string
          - "null"
          description: The Run of its latest delivery.
        action_call:
          type:
          - string
          - "null"
          description: The call that sent it, or last tried to.
        settle_after:
          type:
          - string
          - "null"
          format: date-time
          description: If it is still `sending` then, its worker was lost.
        receipt:
          oneOf:
          - $ref: "#/components/schemas/DeliveryReceipt"
          - type: "null"
        error:
          type:
          - string
          - "null"
        created_by:
          type: string
        created_at:
          type: string
          format: date-time
      examples:
      - id: msg_01a2aef5a41d70c9b27e5f8a14d6c3b0
        thread: thr_01a2aef5a3b87e12a4c67d90b3e1f058
        direction: outbound
        body: Hello Ana, we read your post.
        status: delivered
        run: run_01a2aef5a4e27a55931c08d7e6b2f41c
        action_call: call_01a2aef5a4f9731e8b04c5d2a97e60f3
        settle_after: "2026-12-25T20:48:17.714648Z"
        receipt:
          channel: mail
          reference: <msg_01a2aef5a41d70c9b27e5f8a14d6c3b0@example.com>
          response: "250 2.0.0 Ok: queued"
          delivered_at: "2026-12-25T20:47:42.714648Z"
        error: null
        created_by: user:dev
        created_at: "2026-12-25T20:47:37.673335Z"
    OutreachMessageStatus:
      type: string
      enum:
      - draft
      - received
      - sending
      - delivered
      - failed
      - outcome_unknown
    OutreachPolicy:
      type: object
      properties:
        enabled:
          type: boolean
          default: false
        recipient_domains:
          type: array
          items:
            type: string
          description: "`example.com`, or `*.example.com` for its subdomains."
          default: []
        daily_cap:
          type: integer
          format: int32
          description: Deliveries in a calendar day, in UTC.
          default: 0
          minimum: 0
        disclosure:
          type: string
          description: A line that every delivered message carries.
          default: ""
      additionalProperties: false
    OutreachThread:
      type: object
      required:
      - id
      - project
      - channel
      - recipient
      - subject
      - created_by
      - created_at
      properties:
        id:
          type: string
        project:
          type: string
        observation:
          type:
          - string
          - "null"
        channel:
          $ref: "#/components/schemas/OutreachChannel"
        recipient:
          type: string
        subject:
          type: string
        created_by:
          type: string
        created_at:
          type: string
          format: date-time
      examples:
      - id: thr_01a2aef5a3b87e12a4c67d90b3e1f058
        project: proj_01a2aef5a1c47d0b8e35f2a96c07b1d4
        observation: obs_01a2aef5a2f1744ab6d90c3e81f5d27a
        channel: mail
        recipient: ana@example.com
        subject: Your post
        created_by: user:dev
        created_at: "2026-12-25T20:47:37.673335Z"
    Overview:
      type: object
      required:
      - pending_approvals
      - unsettled_calls
      - setup_requests
      - credential_requests
      - decided
      - days
      properties:
        pending_approvals:
          type: integer
          format: int64
          description: >-
            This and the next three are what waits on a person now. Counting stops at
            10,001.
        unsettled_calls:
          type: integer
          format: int64
        setup_requests:
          type: integer
          format: int64
        credential_requests:
          type: integer
          format: int64
        decided:
          type: integer
          format: int64
          description: How many of the period's approvals people have decided, up to the latest 10,000.
        median_seconds_to_decide:
          type:
          - number
          - "null"
          format: double
          description: How long they took.
        p90_seconds_to_decide:
          type:
          - number
          - "null"
          format: double
        days:
          type: array
          items:
            $ref: "#/components/schemas/OverviewDay"
          description: Oldest first, and today last.
    OverviewDay:
      type: object
      description: Verification trials are left out. Counting stops at 100,001.
      required:
      - starts_at
      - runs
      - failed
      properties:
        starts_at:
          type: string
          format: date-time
        runs:
          type: integer
          format: int64
        failed:
          type: integer
          format: int64
    OwnDeployment:
      type: object
      description: As much of a deployment as someone who talks to it needs.
      required:
      - id
      - name
      - has_agent
      - mode
      - paused
      - retired
      properties:
        id:
          type: string
        name:
          type: string
        has_agent:
          type: boolean
          description: Whether it has an Agent to talk to.
        mode:
          $ref: "#/components/schemas/DeploymentMode"
        paused:
          type: boolean
        retired:
          type: boolean
    Page_ActionCall:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/ActionCall"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Agent:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Agent"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_AgentDraft:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/AgentDraft"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Approval:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Approval"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Artifact:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Artifact"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_AuditEntry:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/AuditEntry"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Binding:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Binding"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Case:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Case"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_ClawHubInstall:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/ClawHubInstall"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_ClawHubListing:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/ClawHubListing"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_ClawHubUpdate:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/ClawHubUpdate"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_ClawHubVersion:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/ClawHubVersion"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Conversation:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Conversation"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Credential:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Credential"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_CredentialRequest:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/CredentialRequest"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Deployment:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Deployment"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Evaluation:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Evaluation"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Event:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Event"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Key:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Key"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Message:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Message"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_ModelRoutingProfile:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/ModelRoutingProfile"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_OutreachMessage:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/OutreachMessage"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_OutreachThread:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/OutreachThread"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_OwnDeployment:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/OwnDeployment"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Project:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Project"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Run:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Run"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Schedule:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Schedule"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Session:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Session"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_SetupRequest:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/SetupRequest"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Skill:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Skill"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_SkillProposal:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/SkillProposal"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_SkillProposalNote:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/SkillProposalNote"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_SkillSource:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/SkillSource"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_SourceMonitor:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/SourceMonitor"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_SourceObservation:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/SourceObservation"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_StandingApproval:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/StandingApproval"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Task:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Task"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Team:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Team"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Trigger:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Trigger"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Turn:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Turn"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Unsubscribe:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Unsubscribe"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_Webhook:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Webhook"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Page_WebhookDelivery:
      type: object
      description: One page of a list.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/WebhookDelivery"
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        total:
          type: integer
          format: int64
          description: >-
            How many records there are on all pages, if `total=true` was asked. Counting
            stops at 10,001.
    Policy:
      type: object
      description: |-
        The first rule whose condition holds decides. With no match, `read` and `internal` actions are
        allowed and all others need approval.
      properties:
        definitions:
          type: object
          description: CEL expressions, which others read as `defs.NAME`.
          additionalProperties:
            type: string
          propertyNames:
            type: string
        counters:
          type: object
          description: Totals across Sessions, which rules read as `counters.NAME`.
          additionalProperties:
            $ref: "#/components/schemas/Counter"
          propertyNames:
            type: string
        rules:
          type: array
          items:
            $ref: "#/components/schemas/Rule"
      additionalProperties: false
    PolicyDecision:
      type: string
      enum:
      - allow
      - deny
      - require_approval
    PolicyReport:
      type: object
      required:
      - since
      - truncated
      - rules
      properties:
        since:
          type: string
          format: date-time
        truncated:
          type: boolean
          description: Whether there were more approvals than the report reads.
        rules:
          type: array
          items:
            $ref: "#/components/schemas/RuleReport"
          description: Those that held most come first.
    PolicyTrial:
      type: object
      required:
      - evaluated
      - changes
      properties:
        evaluated:
          type: integer
          description: How many calls had reached policy, and so were tried.
          minimum: 0
        changes:
          type: array
          items:
            $ref: "#/components/schemas/ChangedDecision"
          description: The calls that the draft decides differently, newest first.
        warnings:
          type: array
          items:
            type: string
          description: What in the draft is likely to be a mistake.
        yaml:
          type: string
          description: The draft as an `apply` file would have it, under the key `policy`.
    Pool:
      type: object
      description: The Runners that can stand in for each other, and their calls.
      required:
      - pool
      - waiting
      - running
      - runners
      properties:
        pool:
          type: string
        waiting:
          type: integer
          format: int64
          description: Calls that no Runner has claimed yet.
        oldest_waiting_since:
          type:
          - string
          - "null"
          format: date-time
        running:
          type: integer
          format: int64
          description: Calls that Runners hold.
        runners:
          type: array
          items:
            $ref: "#/components/schemas/PoolRunner"
          description: Those that asked lately.
      examples:
      - pool: billing
        waiting: 0
        oldest_waiting_since: null
        running: 1
        runners:
        - name: web-1
          skills:
          - billing
          seen_at: "2026-12-25T20:47:37.673335Z"
    PoolRunner:
      type: object
      required:
      - name
      - seen_at
      properties:
        name:
          type: string
        skills:
          type:
          - array
          - "null"
          items:
            type: string
          description: Null means all of the pool's.
        seen_at:
          type: string
          format: date-time
    Pools:
      type: object
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: "#/components/schemas/Pool"
    ProfileCheck:
      type: object
      required:
      - ok
      - models
      properties:
        ok:
          type: boolean
        models:
          type: array
          items:
            $ref: "#/components/schemas/ModelCheck"
    Project:
      type: object
      required:
      - id
      - name
      - description
      - created_at
      - updated_at
      - version
      properties:
        id:
          type: string
        name:
          type: string
        description:
          type: string
        deployment:
          type:
          - string
          - "null"
          description: >-
            The deployment whose Agents work on it, and whose binding and policy its
            deliveries pass.
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
        version:
          type: integer
          format: int32
      examples:
      - id: proj_01a2aef5a1c47d0b8e35f2a96c07b1d4
        name: launch
        description: The spring launch.
        deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
        created_at: "2026-12-25T20:47:37.673335Z"
        updated_at: "2026-12-25T20:47:37.673335Z"
        version: 1
    ProposalStatus:
      type: string
      enum:
      - authoring
      - drafted
      - authoring_failed
      - verifying
      - verified
      - verification_failed
      - submitting
      - submitted
      - discarded
    ProposedSkill:
      type: object
      required:
      - name
      - description
      - kind
      - entry
      - content_sha256
      properties:
        name:
          type: string
        description:
          type: string
        kind:
          $ref: "#/components/schemas/SkillKind"
        entry:
          type: string
          description: The text of `SKILL.md`.
        content_sha256:
          type: string
    Provider:
      type: string
      enum:
      - anthropic
      - openai_responses
      - openai_chat
      - gemini
    Reconcile:
      type: object
      required:
      - action
      - applied_when
      properties:
        action:
          type: string
          description: A read of the same Skill.
        arguments:
          type: object
          description: "For each of its arguments, a JSON Pointer into the call: `/id`, `/sent_at` or `/arguments/…`."
          additionalProperties:
            type: string
          propertyNames:
            type: string
        applied_when:
          type: string
          description: >-
            CEL over the read's `output`, and the `id`, `arguments` and `sent_at` of the
            `call`.
        absent_when:
          type:
          - string
          - "null"
          description: Tried only if `applied_when` is false.
        output:
          type:
          - string
          - "null"
          description: CEL for the output of a call that was applied, which an undo may need.
        after_seconds:
          type:
          - integer
          - "null"
          format: int32
          description: How long to give the service before reading. The default is 5.
          minimum: 0
      additionalProperties: false
    Reconciliation:
      type: object
      description: The latest attempt to find out by a read.
      required:
      - run
      properties:
        run:
          type: string
          description: The Run that reads. If it finds nothing, its reply says why.
        awaited_until:
          type:
          - string
          - "null"
          format: date-time
          description: Set while the call's own Run waits for it.
    RecordedCall:
      type: object
      description: >-
        What a call once gave. A replay that makes the same call gets this, since the
        world has moved on.
      required:
      - binding
      - action
      - arguments
      properties:
        binding:
          type: string
        action:
          type: string
        arguments:
          type: object
        output: {}
        error:
          oneOf:
          - $ref: "#/components/schemas/Failure"
          - type: "null"
        images:
          type: array
          items:
            $ref: "#/components/schemas/Artifact"
    Replay:
      type: object
      required:
      - session
      - started
      - calls
      - usage
      - grading_errors
      properties:
        session:
          type: string
          description: It exists once `started` is true.
        started:
          type: boolean
        passed:
          type:
          - boolean
          - "null"
          description: Null until it is judged, and for good if it cannot be.
        explanation:
          type:
          - string
          - "null"
          description: >-
            What fell short, the grader's reason, or why it was not judged. Null while it
            is under way.
        calls:
          type: array
          items:
            $ref: "#/components/schemas/CallPattern"
          description: The first 64. Long arguments are left out.
        reply:
          type:
          - string
          - "null"
          description: The start of the last.
        usage:
          $ref: "#/components/schemas/Usage"
        grading_errors:
          type: integer
          format: int32
          description: Grades that could not be read.
          minimum: 0
    ReplyFragment:
      type: object
      description: >-
        A piece of the text that a Turn is writing. `message.created` later has all of
        it.
      required:
      - type
      - run
      - data
      properties:
        type:
          $ref: "#/components/schemas/ReplyFragmentType"
        run:
          type: string
        data:
          $ref: "#/components/schemas/ReplyFragmentData"
    ReplyFragmentData:
      type: object
      required:
      - offset
      - text
      properties:
        offset:
          type: integer
          description: >-
            How many Unicode characters of the Turn's text came before. At 0 the text
            starts afresh.
          minimum: 0
        text:
          type: string
    ReplyFragmentType:
      type: string
      enum:
      - reply.fragment
    Reported:
      type: object
      required:
      - action_call
      properties:
        action_call:
          $ref: "#/components/schemas/ActionCall"
    Repository:
      type: object
      required:
      - url
      - branch
      - path
      properties:
        url:
          type: string
        branch:
          type: string
        path:
          type: string
          description: The folder that holds the Skills' folders. Empty for the repository's root.
        credential:
          type:
          - string
          - "null"
    RequestFields:
      type: object
      description: What both kinds of request have.
      required:
      - id
      - status
      - session
      - deployment
      - run
      - action_call
      - principal
      - reason
      - created_at
      - updated_at
      - version
      properties:
        id:
          type: string
        status:
          $ref: "#/components/schemas/RequestStatus"
        session:
          type: string
          description: The conversation that shows the card.
        thread:
          type:
          - string
          - "null"
        deployment:
          type: string
        run:
          type: string
          description: The Run that asked, which may be a task's or a child's.
        action_call:
          type: string
        principal:
          type: string
          description: That Run's requester.
        reason:
          type: string
          description: Written by the model, for the user.
        resolved_by:
          type:
          - string
          - "null"
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
        version:
          type: integer
          format: int32
    RequestStatus:
      type: string
      enum:
      - pending
      - completed
      - dismissed
    ResolveCredentialRequest:
      type: object
      properties:
        dismiss:
          type: boolean
          description: Declines the request, in place of saying that the credential is saved.
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - dismiss: false
    Retention:
      type: object
      required:
      - version
      properties:
        session_days:
          type:
          - integer
          - "null"
          format: int32
          description: >-
            A conversation is deleted this long after its last event. Null keeps it for
            good.
          minimum: 0
        audit_days:
          type:
          - integer
          - "null"
          format: int32
          description: Null keeps audit entries for good.
          minimum: 0
        version:
          type: integer
          format: int32
          description: 0 until it is first saved.
      examples:
      - session_days: 90
        audit_days: null
        version: 1
    Role:
      type: string
      enum:
      - admin
      - approver
      - member
      - viewer
      - runner
    Rule:
      type: object
      required:
      - when
      - decision
      properties:
        when:
          type: string
          description: A CEL condition.
        decision:
          $ref: "#/components/schemas/PolicyDecision"
        reason:
          type:
          - string
          - "null"
        approvers:
          type: array
          items:
            type: string
          description: >-
            The only principals, and groups as `group:NAME`, who may decide. The default is
            any approver.
        quorum:
          type:
          - integer
          - "null"
          format: int32
          description: How many distinct principals must approve. The default is 1.
          minimum: 0
        exclude_requester:
          type: boolean
        expires_in_seconds:
          type:
          - integer
          - "null"
          format: int32
          description: The default is 24 hours.
          minimum: 0
        even_if_tainted:
          type: boolean
          description: >-
            Keeps an `allow` rule, or a standing approval, in force after the Session has
            read untrusted content.
        allow_standing:
          type: boolean
          description: Lets whoever approves a call give a standing approval for more like it.
        remind_every_seconds:
          type:
          - integer
          - "null"
          format: int32
          minimum: 0
        escalate:
          type: array
          items:
            $ref: "#/components/schemas/Escalation"
      additionalProperties: false
    RuleReport:
      type: object
      required:
      - held
      - pending
      - approved
      - edited
      - covered
      - rejected
      - changes_requested
      - expired
      - canceled
      properties:
        index:
          type:
          - integer
          - "null"
          description: Its place in today's policy. Null if it is no longer there.
          minimum: 0
        when:
          type:
          - string
          - "null"
          description: Null for the calls that matched no rule.
        held:
          type: integer
          format: int32
          minimum: 0
        pending:
          type: integer
          format: int32
          minimum: 0
        approved:
          type: integer
          format: int32
          description: By people, as proposed.
          minimum: 0
        edited:
          type: integer
          format: int32
          description: And then approved.
          minimum: 0
        covered:
          type: integer
          format: int32
          description: By a standing approval.
          minimum: 0
        rejected:
          type: integer
          format: int32
          minimum: 0
        changes_requested:
          type: integer
          format: int32
          minimum: 0
        expired:
          type: integer
          format: int32
          minimum: 0
        canceled:
          type: integer
          format: int32
          minimum: 0
        median_seconds:
          type:
          - number
          - "null"
          format: double
          description: How long people took to decide. Null if they decided none.
        p90_seconds:
          type:
          - number
          - "null"
          format: double
    Run:
      type: object
      required:
      - id
      - kind
      - session
      - deployment
      - status
      - input
      - usage
      - turns
      - requester
      - root
      - simulated
      - cancel_requested
      - metadata
      - created_at
      - updated_at
      - version
      properties:
        id:
          type: string
        kind:
          $ref: "#/components/schemas/RunKind"
        session:
          type: string
        deployment:
          type: string
        status:
          $ref: "#/components/schemas/RunStatus"
        wake:
          oneOf:
          - $ref: "#/components/schemas/Wake"
          - type: "null"
        blocked_by:
          type:
          - string
          - "null"
          description: The Run of the same Session that this one is queued behind.
        input:
          type: string
        attachments:
          type: array
          items:
            $ref: "#/components/schemas/Artifact"
          description: The uploads that came with the message.
        reply:
          type:
          - string
          - "null"
        output:
          description: "Once a Run with an `output_schema` has completed: its reply as JSON, which is valid against that."
        interim_reply:
          type:
          - string
          - "null"
          description: The latest text that the model wrote along with its calls.
        artifacts:
          type: array
          items:
            $ref: "#/components/schemas/Artifact"
          description: The files that it and its children made.
        error:
          oneOf:
          - $ref: "#/components/schemas/Failure"
          - type: "null"
        troubles:
          oneOf:
          - $ref: "#/components/schemas/RunTroubles"
            description: Only in lists.
          - type: "null"
        usage:
          $ref: "#/components/schemas/Usage"
          description: Includes that of children that have reported.
        turns:
          type: integer
          format: int32
          minimum: 0
        requester:
          type: string
        via:
          type:
          - string
          - "null"
          description: The key that acted for the requester, if one did.
        thread:
          type:
          - string
          - "null"
        conversation:
          type:
          - string
          - "null"
          description: An outside agent's own name for the conversation.
        executor:
          $ref: "#/components/schemas/Executor"
        claims:
          type: array
          items:
            $ref: "#/components/schemas/Claim"
          description: Only in the answer to the request that started it with `?claim`.
        origin:
          $ref: "#/components/schemas/RunOrigin"
        parent:
          type:
          - string
          - "null"
          description: The Run that forked or delegated this one, and waits for it.
        root:
          type: string
          description: "The first of its ancestors: a reply, or a task's Run."
        task:
          type:
          - string
          - "null"
          description: The ledger row, on a task's Run.
        simulated:
          type: boolean
        cancel_requested:
          type: boolean
          description: >-
            True from a cancel on. The Run ends once a call in flight has recorded its
            outcome.
        compensation:
          oneOf:
          - $ref: "#/components/schemas/CompensationReport"
            description: Set on a Run that undoes another.
          - type: "null"
        metadata:
          type: object
          additionalProperties:
            type: string
          propertyNames:
            type: string
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
        ended_at:
          type:
          - string
          - "null"
          format: date-time
        version:
          type: integer
          format: int32
      examples:
      - id: run_01a2aef58c9c7166abceb8b8b646f8c8
        kind: reply
        session: sess_01a2aef58c9b71109a1793f5617a8e7c
        deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
        status: waiting
        wake:
          condition: approval
          ids:
          - apr_01a2aef58cc972b299951d3ba4cf9a2c
        blocked_by: null
        input: Refund order 7
        reply: null
        interim_reply: null
        error: null
        usage:
          input_tokens: 1164
          cached_input_tokens: 0
          cache_write_input_tokens: 0
          output_tokens: 103
          reasoning_output_tokens: 0
          total_tokens: 1267
        turns: 2
        requester: user:dev
        via: null
        parent: null
        root: run_01a2aef58c9c7166abceb8b8b646f8c8
        simulated: false
        cancel_requested: false
        compensation: null
        metadata:
          ticket: "1042"
        created_at: "2026-12-25T20:47:37.627960Z"
        updated_at: "2026-12-25T20:47:37.673335Z"
        ended_at: null
        version: 4
        artifacts: []
    RunKind:
      type: string
      enum:
      - reply
      - direct
    RunOrigin:
      type: string
      description: What started a Run.
      enum:
      - request
      - fork
      - delegate
      - task
      - reconcile
    RunStatus:
      type: string
      enum:
      - queued
      - running
      - waiting
      - completed
      - failed
      - canceled
    RunTroubles:
      type: object
      description: How many of a Run's calls did not succeed. It may be `completed` all the same.
      required:
      - unknown
      - failed
      - refused
      properties:
        unknown:
          type: integer
          format: int32
          description: >-
            Their outcome is unknown, and they are not settled. This alone counts its
            children's too.
          minimum: 0
        failed:
          type: integer
          format: int32
          minimum: 0
        refused:
          type: integer
          format: int32
          description: Denied, rejected, expired or canceled, and so never sent.
          minimum: 0
    RunnerAction:
      type: object
      required:
      - pool
      properties:
        pool:
          type: string
          description: The Runners that execute it, unless the binding names others.
        tool:
          type:
          - string
          - "null"
          description: The tool's name at its MCP server, if it is one.
        runs_scripts:
          type: boolean
          description: |-
            Says that the argument `skill` names a binding whose files the Runner needs, and `script` one of
            those. The action's own binding lists the ones allowed in `config.skills`.
      additionalProperties: false
    RunnerImport:
      type: object
      description: An MCP server that Runners start themselves.
      required:
      - pool
      - tools
      properties:
        pool:
          type: string
        tools:
          type: array
          items:
            type: object
          description: As the server lists them.
      additionalProperties: false
    SaveAgent:
      type: object
      description: Fields left out keep their values.
      properties:
        name:
          type:
          - string
          - "null"
        description:
          type:
          - string
          - "null"
        instructions:
          type:
          - string
          - "null"
        model_routing_profile_key:
          type:
          - string
          - "null"
        output_schema:
          type:
          - object
          - "null"
          description: Null removes it.
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - instructions: Help customers, briefly.
        expected_version: 1
    SaveBinding:
      type: object
      required:
      - skill
      properties:
        skill:
          $ref: "#/components/schemas/SkillRef"
          description: Once the binding exists, only an upgrade changes it.
        actions:
          type: array
          items:
            type: string
          description: The actions to grant. Leave it out for a Skill that has only instructions.
        credentials:
          type: object
          description: >-
            For each of the Skill's slots, a credential's name, or `personal:website_login`
            for each user's own login.
          additionalProperties:
            type: string
          propertyNames:
            type: string
        base_url:
          type:
          - string
          - "null"
          description: Replaces the scheme and host of the Skill's URLs, as for staging.
        pool:
          type:
          - string
          - "null"
          description: Replaces the pool of the Skill's `runner` actions.
        runner_wait_seconds:
          type:
          - integer
          - "null"
          format: int32
          description: How long a call waits for a Runner before it fails unsent. The default is 300.
          minimum: 0
        config:
          type: object
          description: Settings that `fixed_arguments` can read.
        fixed_arguments:
          type: object
          description: >-
            Arguments hidden from the model, each a CEL expression over `context`,
            `principal` and `config`.
          additionalProperties:
            type: string
          propertyNames:
            type: string
        disabled:
          type:
          - boolean
          - "null"
          description: Left out, a disabled binding stays disabled.
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - skill:
          id: payments
          source: local
          version: 1
        actions:
        - get_order
        - refund
        credentials:
          api_key: payments-key
    SaveBudget:
      type: object
      description: A limit that is left out stays as it is, and null removes one.
      properties:
        monthly_tokens:
          type:
          - integer
          - "null"
          format: int64
          minimum: 0
        monthly_usd:
          type:
          - number
          - "null"
          format: double
          minimum: 0
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - monthly_tokens: 50000000
        monthly_usd: 500
    SaveCase:
      type: object
      description: Give `session` or `messages`. With neither, only `expect` changes.
      properties:
        session:
          type:
          - string
          - "null"
          description: Its messages, context, owner and the results of its calls are copied.
        messages:
          type:
          - array
          - "null"
          items:
            type: string
        context:
          type:
          - object
          - "null"
          description: With `messages`.
        principal:
          type:
          - string
          - "null"
          description: With `messages`.
        expect:
          oneOf:
          - $ref: "#/components/schemas/CaseExpectations"
            description: With `session`, the default is the changes that it made, and no others.
          - type: "null"
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - messages:
        - Refund order 7
        expect:
          calls:
          - action: refund
            decision: require_approval
    SaveCredential:
      type: object
      required:
      - kind
      - origins
      properties:
        kind:
          $ref: "#/components/schemas/CredentialKind"
        label:
          type:
          - string
          - "null"
        origins:
          type: array
          items:
            type: string
        oauth:
          oneOf:
          - $ref: "#/components/schemas/OAuthClient"
            description: Required for kind `oauth`.
          - type: "null"
        secret:
          type:
          - object
          - "null"
          description: |-
            By kind: `{"token"}`; `{"username", "password"}` for `basic` and `website_login`; `{"name", "number",
            "exp_month", "exp_year"}`; for `oauth`, `{"client_secret"}` if there is one; or a Google key file's object. Leave it out to change only the label.
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - kind: token
        label: Payments API key
        origins:
        - https://pay.example.com
        secret:
          token: sk-example
    SaveDeployment:
      type: object
      description: >-
        Fields left out keep their values, so that a save never drops a policy by
        accident.
      properties:
        name:
          type:
          - string
          - "null"
        agent:
          type:
          - string
          - "null"
          description: If given, it must be the deployment's own Agent.
        agent_version:
          type:
          - integer
          - "null"
          format: int32
        team:
          type:
          - string
          - "null"
          description: If given, it must be the deployment's own Team.
        team_version:
          type:
          - integer
          - "null"
          format: int32
        policy:
          oneOf:
          - $ref: "#/components/schemas/Policy"
          - type: "null"
        limits:
          oneOf:
          - $ref: "#/components/schemas/DeploymentLimits"
          - type: "null"
        paused:
          type:
          - boolean
          - "null"
        expected_version:
          type:
          - integer
          - "null"
          format: int32
        mode:
          oneOf:
          - $ref: "#/components/schemas/DeploymentMode"
          - type: "null"
        retired:
          type:
          - boolean
          - "null"
          description: False brings a retired deployment back.
        managed_by:
          type:
          - string
          - "null"
      additionalProperties: false
      examples:
      - agent_version: 2
        expected_version: 1
    SaveProfile:
      type: object
      required:
      - models
      properties:
        models:
          type: array
          items:
            $ref: "#/components/schemas/Model"
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - models:
        - provider: openai_chat
          model: local
          base_url: http://127.0.0.1:9000/v1
    SaveProject:
      type: object
      description: Fields left out keep their values.
      properties:
        description:
          type:
          - string
          - "null"
        deployment:
          type:
          - string
          - "null"
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - description: The spring launch.
        expected_version: 1
    SaveRetention:
      type: object
      properties:
        session_days:
          type:
          - integer
          - "null"
          format: int32
          maximum: 3650
          minimum: 1
        audit_days:
          type:
          - integer
          - "null"
          format: int32
          maximum: 3650
          minimum: 1
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - session_days: 90
    SaveSchedule:
      type: object
      description: Fields left out keep their values.
      properties:
        instructions:
          type:
          - string
          - "null"
        cron:
          type:
          - string
          - "null"
        time_zone:
          type:
          - string
          - "null"
        context:
          type:
          - object
          - "null"
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - cron: 0 3 * * *
        expected_version: 1
    SaveSignIn:
      type: object
      required:
      - issuer
      - client_id
      properties:
        issuer:
          type: string
        client_id:
          type: string
        credential:
          type:
          - string
          - "null"
          description: >-
            The name of a `token` credential that has the client secret. A public client
            has none.
        scopes:
          type:
          - array
          - "null"
          items:
            type: string
          description: Asked for beside `openid`. The default is `email` and `profile`.
        principal_claim:
          type:
          - string
          - "null"
          description: A person is `user:` and this claim. The default is `email`.
        groups_claim:
          type:
          - string
          - "null"
          description: The default is `groups`.
        roles:
          type: object
          description: By group.
          additionalProperties:
            type: array
            items:
              $ref: "#/components/schemas/Role"
          propertyNames:
            type: string
        default_roles:
          type: array
          items:
            $ref: "#/components/schemas/Role"
          description: For everyone whom the provider signs in.
        session_seconds:
          type:
          - integer
          - "null"
          format: int32
          description: The default is an hour.
          minimum: 0
        audience:
          type:
          - string
          - "null"
          description: The `aud` of MCP clients' access tokens, where that is not the gateway's URL.
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - issuer: https://login.example.com
        client_id: countersign
        roles:
          finance:
          - approver
    SaveSkillSource:
      type: object
      description: Replaces where the source is. Its name cannot change.
      required:
      - url
      properties:
        url:
          type: string
        branch:
          type:
          - string
          - "null"
        path:
          type:
          - string
          - "null"
        credential:
          type:
          - string
          - "null"
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - url: https://git.example.com/acme/skills.git
        branch: trunk
        expected_version: 1
    SaveSourcePolicy:
      type: object
      properties:
        allowed:
          type: array
          items:
            $ref: "#/components/schemas/AllowedSource"
        outreach:
          $ref: "#/components/schemas/OutreachPolicy"
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - allowed:
        - host: news.example.com
          paths:
          - /feeds
    SaveTeam:
      type: object
      description: Fields left out keep their values.
      properties:
        name:
          type:
          - string
          - "null"
        description:
          type:
          - string
          - "null"
        instructions:
          type:
          - string
          - "null"
        lead:
          type:
          - string
          - "null"
        members:
          type:
          - array
          - "null"
          items:
            $ref: "#/components/schemas/NewTeamMember"
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - instructions: Answer within the hour.
        expected_version: 1
    SaveTrigger:
      type: object
      description: What an admin says of a trigger.
      required:
      - deployment
      - name
      - instructions
      properties:
        deployment:
          type: string
          description: By id or name. It cannot change.
        name:
          type: string
          description: Its Runs are requested by `trigger:<name>`.
        instructions:
          type: string
          description: The message that starts each Run. The payload follows it.
        signature:
          $ref: "#/components/schemas/TriggerSignature"
        signature_header:
          type:
          - string
          - "null"
          description: With `hmac`. The default is `X-Hub-Signature-256`.
        delivery_header:
          type:
          - string
          - "null"
          description: "With `hmac`: the header that has a delivery's id. The default is GitHub's or Gitea's, and else the body stands for it."
        when:
          type:
          - string
          - "null"
          description: >-
            CEL over `payload` and `headers`, whose names are in lower case. The default
            takes every delivery.
        payload_fields:
          type: array
          items:
            type: string
          description: >-
            The only fields of the payload that the Agent is given, as paths such as
            `/issue/title`.
        context:
          type: object
          description: "The Session's context: for each name, CEL over `payload` and `headers`."
          additionalProperties:
            type: string
          propertyNames:
            type: string
        disabled:
          type: boolean
        secret:
          type:
          - string
          - "null"
          description: Left out, a new trigger is given one, and an old one keeps its own.
          writeOnly: true
        expected_version:
          type:
          - integer
          - "null"
          format: int32
      additionalProperties: false
      examples:
      - deployment: support-prod
        name: issues
        instructions: Label this issue.
        signature: hmac
        when: payload.action == 'opened'
    SaveWebhook:
      type: object
      description: Fields left out keep their values.
      properties:
        url:
          type:
          - string
          - "null"
        description:
          type:
          - string
          - "null"
        format:
          oneOf:
          - $ref: "#/components/schemas/WebhookFormat"
          - type: "null"
        events:
          type:
          - array
          - "null"
          items:
            $ref: "#/components/schemas/WebhookEventType"
        deployments:
          type:
          - array
          - "null"
          items:
            type: string
        disabled:
          type:
          - boolean
          - "null"
        managed_by:
          type:
          - string
          - "null"
        expected_version:
          type:
          - integer
          - "null"
          format: int32
        slack:
          oneOf:
          - $ref: "#/components/schemas/SlackApp"
            description: With the format `slack_app`.
          - type: "null"
        mail:
          oneOf:
          - $ref: "#/components/schemas/MailSettings"
            description: With the format `mail`.
          - type: "null"
      additionalProperties: false
      examples:
      - disabled: true
        expected_version: 1
    Schedule:
      allOf:
      - $ref: "#/components/schemas/TaskSource"
      - $ref: "#/components/schemas/ScheduleTiming"
      - type: object
        required:
        - id
        - status
        - deployment
        - instructions
        - created_at
        - updated_at
        - version
        properties:
          id:
            type: string
          status:
            $ref: "#/components/schemas/ScheduleStatus"
          deployment:
            type: string
          name:
            type:
            - string
            - "null"
            description: >-
              Set if an admin made it. It then has no conversation, so of its source only
              `actor` is filled in.
          context:
            type:
            - object
            - "null"
            description: "With `name`: the context of each Session that it opens."
          instructions:
            type: string
          last_run:
            type:
            - string
            - "null"
            description: The Run that it last started.
          created_at:
            type: string
            format: date-time
          updated_at:
            type: string
            format: date-time
          version:
            type: integer
            format: int32
      examples:
      - id: sched_01a2aef5c4d27b0e8f3a61c95d7e4006
        status: active
        deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
        session: sess_01a2aef58c9b71109a1793f5617a8e7c
        source_run: run_01a2aef58c9c7166abceb8b8b646f8c8
        source_turn: 1
        action_call: call_01a2aef58cc5716e92376c275ba6c81f
        actor: user:dev
        via: null
        message: 3
        thread: null
        instructions: List the late orders.
        cron: 0 9 * * *
        time_zone: Europe/Oslo
        next_at: "2026-12-26T08:00:00Z"
        last_run: null
        created_at: "2026-12-25T20:47:37.627960Z"
        updated_at: "2026-12-25T20:47:37.627960Z"
        version: 1
    ScheduleStatus:
      type: string
      enum:
      - active
      - completed
      - canceled
    ScheduleTiming:
      type: object
      required:
      - time_zone
      properties:
        cron:
          type:
          - string
          - "null"
          description: Null for a schedule that starts once.
        time_zone:
          type: string
        next_at:
          type:
          - string
          - "null"
          format: date-time
          description: Null once it is no longer active.
    Session:
      type: object
      required:
      - id
      - deployment
      - owner
      - context
      - metadata
      - tainted
      - simulated
      - usage
      - last_seq
      - created_at
      - updated_at
      properties:
        id:
          type: string
        deployment:
          type: string
        owner:
          type: string
          description: The principal who opened it.
        via:
          type:
          - string
          - "null"
          description: The key that acted for the owner, if one did.
        parent:
          type:
          - string
          - "null"
          description: "For a child's or a task's Session: the one that started it."
        conversation:
          type:
          - string
          - "null"
          description: "For a child's or a task's Session: the one that a person opened."
        member:
          oneOf:
          - $ref: "#/components/schemas/TeamMember"
            description: The Team member that works here, if it is not the lead.
          - type: "null"
        gateway:
          type: boolean
          description: >-
            True for the Session of an outside agent's calls, direct or through the MCP
            gateway. Its Runs go side by side.
        name:
          type:
          - string
          - "null"
          description: The outside agent's own name for the conversation, if it gave one.
        context:
          type: object
          description: Facts that the caller fixed when it opened the Session.
        metadata:
          type: object
          additionalProperties:
            type: string
          propertyNames:
            type: string
        tainted:
          type: boolean
          description: Whether the Session has read untrusted content. This never clears.
        tainted_by:
          type:
          - string
          - "null"
          description: >-
            The action call that tainted it, or `gateway`, `trigger`, `attachment`, or
            `caller` if an outside agent said so.
        simulated:
          type: boolean
          description: "True for a trial or a replay: reads that policy allows are sent, and nothing else is."
        usage:
          $ref: "#/components/schemas/Usage"
        last_seq:
          type: integer
          format: int64
          description: The `seq` of its latest event.
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
      examples:
      - id: sess_01a2aef58c9b71109a1793f5617a8e7c
        deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
        owner: user:dev
        via: null
        context:
          customer_id: "42"
        metadata:
          ticket: "1042"
        tainted: false
        tainted_by: null
        simulated: false
        usage:
          input_tokens: 1878
          cached_input_tokens: 0
          cache_write_input_tokens: 0
          output_tokens: 120
          reasoning_output_tokens: 0
          total_tokens: 1998
        last_seq: 22
        created_at: "2026-12-25T20:47:37.627912Z"
        updated_at: "2026-12-25T20:47:37.741491Z"
    Settlement:
      type: object
      required:
      - id
      - action_call
      - outcome
      - principal
      - created_at
      properties:
        id:
          type: string
        action_call:
          type: string
        outcome:
          $ref: "#/components/schemas/SettlementOutcome"
        reason:
          type:
          - string
          - "null"
        principal:
          type: string
          description: "`system:reconcile` or `system:late-answer`, if no person did it."
        via:
          type:
          - string
          - "null"
          description: The key that acted for the principal, if one did.
        created_at:
          type: string
          format: date-time
      examples:
      - id: stl_01a2aef58cc5716e92376c275ba6c820
        action_call: call_01a2aef58cc5716e92376c275ba6c81f
        outcome: applied
        reason: It is on the statement.
        principal: user:bo
        via: null
        created_at: "2026-12-25T20:47:37.673335Z"
    SettlementOutcome:
      type: string
      enum:
      - applied
      - not_applied
    SetupPhase:
      type: string
      enum:
      - binding_upgrade
      - configuration
    SetupRequest:
      allOf:
      - $ref: "#/components/schemas/RequestFields"
      - type: object
        required:
        - skill
        - actions
        properties:
          skill:
            $ref: "#/components/schemas/SkillRef"
          actions:
            type: array
            items:
              type: string
            description: The actions asked for. Empty leaves the choice to whoever saves the binding.
          binding:
            type:
            - string
            - "null"
            description: The existing binding of that Skill, which is kept. Null if there was none.
          binding_version:
            type:
            - integer
            - "null"
            format: int32
          phase:
            $ref: "#/components/schemas/SetupPhase"
          skill_upgrade:
            oneOf:
            - $ref: "#/components/schemas/SkillUpgrade"
              description: The upgrade that ended the phase `binding_upgrade`.
            - type: "null"
      examples:
      - id: sreq_01a2aef5c4d27b0e8f3a61c95d7e4008
        status: pending
        session: sess_01a2aef58c9b71109a1793f5617a8e7c
        thread: null
        deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
        run: run_01a2aef58c9c7166abceb8b8b646f8c8
        action_call: call_01a2aef58cc5716e92376c275ba6c81f
        principal: user:dev
        reason: To refund the order.
        resolved_by: null
        created_at: "2026-12-25T20:47:37.627960Z"
        updated_at: "2026-12-25T20:47:37.627960Z"
        version: 1
        skill:
          id: payments
          source: local
          version: 2
        actions:
        - refund
        binding: payments
        binding_version: 1
        phase: binding_upgrade
        skill_upgrade: null
    SignInSettings:
      type: object
      required:
      - issuer
      - client_id
      - scopes
      - principal_claim
      - groups_claim
      - roles
      - default_roles
      - session_seconds
      - base_url
      - redirect_uri
      - version
      properties:
        issuer:
          type: string
        client_id:
          type: string
        credential:
          type:
          - string
          - "null"
        scopes:
          type: array
          items:
            type: string
        principal_claim:
          type: string
        groups_claim:
          type: string
        roles:
          type: object
          additionalProperties:
            type: array
            items:
              $ref: "#/components/schemas/Role"
          propertyNames:
            type: string
        default_roles:
          type: array
          items:
            $ref: "#/components/schemas/Role"
        session_seconds:
          type: integer
          format: int32
          minimum: 0
        audience:
          type:
          - string
          - "null"
        base_url:
          type: string
          description: The server's address when these were saved, for one that has no `--public-url`.
        redirect_uri:
          type: string
          description: To register with the provider.
        version:
          type: integer
          format: int32
    Skill:
      type: object
      description: An immutable catalog entry. Being in the catalog grants nothing.
      required:
      - id
      - source
      - version
      - digest
      - description
      - files
      - credentials
      - actions
      - created_at
      properties:
        id:
          type: string
        source:
          type: string
        version:
          type: integer
          format: int32
        digest:
          type: string
          description: SHA-256 of the manifest's content, or of a folder's original bytes.
        description:
          type: string
        instructions:
          type:
          - string
          - "null"
        files:
          type: object
          additionalProperties:
            type: string
          propertyNames:
            type: string
        credentials:
          type: object
          additionalProperties:
            $ref: "#/components/schemas/CredentialSlot"
          propertyNames:
            type: string
        actions:
          type: object
          additionalProperties:
            $ref: "#/components/schemas/Action"
          propertyNames:
            type: string
        folder:
          oneOf:
          - $ref: "#/components/schemas/SkillFolder"
            description: Set if it was read from a `SKILL.md` folder.
          - type: "null"
        warnings:
          type: array
          items:
            type: string
          description: >-
            What an import left out of its actions, or what in a manifest will not work as
            it seems to.
        created_at:
          type: string
          format: date-time
      examples:
      - id: payments
        source: local
        version: 1
        digest: 71781d68d9f744f7bae8da29279accdcdb96f24462212cec73c225eeaaf85f9c
        description: Look up orders and refund them.
        instructions: Check the order before you refund it. Amounts are in cents.
        files: {}
        credentials:
          api_key:
            label: Payments API key
        actions:
          get_order:
            description: Read one order.
            effect: read
            idempotency: none
            input_schema:
              type: object
              properties:
                order_id:
                  type: string
              required:
              - order_id
              additionalProperties: false
            untrusted_output: false
            http:
              method: GET
              url: https://pay.example.com/orders/{order_id}
              auth:
                credential: api_key
              body: json
          refund:
            description: Refund part or all of an order.
            effect: write
            idempotency: none
            input_schema:
              type: object
              properties:
                order_id:
                  type: string
                cents:
                  type: integer
                  minimum: 1
              required:
              - order_id
              - cents
              additionalProperties: false
            untrusted_output: false
            requires_evidence:
            - action: get_order
              matching:
              - order_id
            http:
              method: POST
              url: https://pay.example.com/orders/{order_id}/refunds
              auth:
                credential: api_key
              body: json
        created_at: "2026-12-25T20:46:04.357160Z"
    SkillBenefit:
      type: object
      required:
      - evaluation
      - beats_baseline
      - passed_with_skill
      - passed_without
      - checked_at
      properties:
        evaluation:
          type: string
        beats_baseline:
          type: boolean
          description: False flags a Skill that the Agent does as well without.
        passed_with_skill:
          type: integer
          minimum: 0
        passed_without:
          type: integer
          minimum: 0
        checked_at:
          type: string
          format: date-time
    SkillFolder:
      type: object
      description: What a `SKILL.md` folder has beyond the Skill that it was read as.
      required:
      - entry
      - content_sha256
      - binary_files
      - warnings
      properties:
        entry:
          type: string
          description: "`SKILL.md`, byte for byte."
        content_sha256:
          type: string
          description: Of `entry`.
        binary_files:
          type: object
          description: Files that are not text, in base64. A model cannot load them.
          additionalProperties:
            type: string
          propertyNames:
            type: string
        warnings:
          type: array
          items:
            type: string
          description: What was forgiven or ignored in reading it.
    SkillKind:
      type: string
      enum:
      - instructional
    SkillProposal:
      type: object
      required:
      - id
      - status
      - source_session_ids
      - agent
      - model_routing_profile_key
      - instructions
      - skill
      - verification_material
      - verifications
      - submission
      - adoption
      - error
      - usage
      - created_at
      - updated_at
      - version
      properties:
        id:
          type: string
          pattern: ^skp_[0-9a-f]{32}$
        status:
          $ref: "#/components/schemas/ProposalStatus"
        source_session_ids:
          type: array
          items:
            type: string
            pattern: ^sess_[0-9a-f]{32}$
          maxItems: 8
          minItems: 1
        agent:
          type: string
          pattern: ^agent_[0-9a-f]{32}$
        model_routing_profile_key:
          type: string
        instructions:
          type:
          - string
          - "null"
        skill:
          oneOf:
          - $ref: "#/components/schemas/ProposedSkill"
          - type: "null"
        verification_material:
          oneOf:
          - $ref: "#/components/schemas/VerificationTask"
          - type: "null"
        verifications:
          type: array
          items:
            $ref: "#/components/schemas/Verification"
          maxItems: 8
        submission:
          oneOf:
          - $ref: "#/components/schemas/Submission"
          - type: "null"
        adoption:
          oneOf:
          - $ref: "#/components/schemas/Adoption"
          - type: "null"
        error:
          oneOf:
          - $ref: "#/components/schemas/AuthoringError"
          - type: "null"
        usage:
          $ref: "#/components/schemas/Usage"
          description: What authoring used. Each verification has its own `cost_tokens`.
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
        version:
          type: integer
          format: int32
          minimum: 1
        submission_attempt:
          oneOf:
          - $ref: "#/components/schemas/SubmissionAttempt"
          - type: "null"
    SkillProposalNote:
      type: object
      description: One change of status, and why.
      required:
      - status
      - message
      - created_at
      properties:
        status:
          $ref: "#/components/schemas/ProposalStatus"
        principal:
          type:
          - string
          - "null"
          description: Null for the work of a job.
        message:
          type: string
        created_at:
          type: string
          format: date-time
    SkillRef:
      type: object
      required:
      - id
      - source
      - version
      properties:
        id:
          type: string
        source:
          type: string
        version:
          type: integer
          format: int32
      additionalProperties: false
    SkillSource:
      allOf:
      - $ref: "#/components/schemas/Repository"
      - type: object
        required:
        - id
        - name
        - source
        - created_at
        - updated_at
        - version
        properties:
          id:
            type: string
          name:
            type: string
          source:
            type: string
            description: "The `source` of its Skills in the catalog: `git:` and the name."
          last_sync:
            oneOf:
            - $ref: "#/components/schemas/SourceSync"
              description: The last sync that succeeded.
            - type: "null"
          sync_error:
            type:
            - string
            - "null"
            description: Why the latest sync failed, if it did.
          created_at:
            type: string
            format: date-time
          updated_at:
            type: string
            format: date-time
          version:
            type: integer
            format: int32
            description: Counts changes to its settings, not syncs.
    SkillUpgrade:
      type: object
      description: An upgrade that was asked for, and by whom.
      required:
      - from
      - to
      - digest
      - reviewed
      - principal
      - requested_at
      properties:
        from:
          $ref: "#/components/schemas/SkillRef"
        to:
          $ref: "#/components/schemas/SkillRef"
        digest:
          type: string
          description: The plan's.
        reviewed:
          type: boolean
        carry_over:
          type: boolean
        parks:
          type:
          - array
          - "null"
          items:
            type: string
          description: "While it drains: the actions whose new calls wait. Null means all."
        then:
          oneOf:
          - $ref: "#/components/schemas/SaveBinding"
            description: "While it drains: the settings that will be saved along with it."
          - type: "null"
        principal:
          type: string
        via:
          type:
          - string
          - "null"
        requested_at:
          type: string
          format: date-time
    SkippedAction:
      type: object
      required:
      - name
      - reason
      properties:
        name:
          type: string
          description: The operation or tool.
        reason:
          type: string
    SkippedFolder:
      type: object
      required:
      - folder
      - message
      properties:
        folder:
          type: string
        message:
          type: string
    SlackApp:
      type: object
      required:
      - channel
      - credential
      - signing_credential
      properties:
        channel:
          type: string
          description: The channel's id.
        credential:
          type: string
          description: The name of the credential that has the bot token.
        signing_credential:
          type: string
          description: The name of the one that has the app's signing secret.
        users:
          type: object
          description: Principals, by Slack's member id.
          additionalProperties:
            type: string
          propertyNames:
            type: string
        match_email:
          type: boolean
          description: Makes any other full member of the workspace `user:` and their address.
        trust_sign_ins_for_days:
          type:
          - integer
          - "null"
          format: int32
          description: >-
            How long someone keeps the roles and groups of their latest sign-in. The
            default is 7.
          minimum: 0
      additionalProperties: false
    SourceMonitor:
      type: object
      required:
      - id
      - project
      - url
      - interval_seconds
      - created_at
      properties:
        id:
          type: string
        project:
          type: string
        url:
          type: string
        interval_seconds:
          type: integer
          format: int32
          minimum: 0
        checked_at:
          type:
          - string
          - "null"
          format: date-time
        error:
          type:
          - string
          - "null"
          description: Why the latest read failed, if it did.
        created_at:
          type: string
          format: date-time
      examples:
      - id: mon_01a2aef5a2037b6c9d41e08f5a2c7e93
        project: proj_01a2aef5a1c47d0b8e35f2a96c07b1d4
        url: https://news.example.com/feeds/all.xml
        interval_seconds: 3600
        checked_at: "2026-12-25T20:47:42.714648Z"
        error: null
        created_at: "2026-12-25T20:47:37.673335Z"
    SourceObservation:
      allOf:
      - $ref: "#/components/schemas/FeedEntry"
      - type: object
        required:
        - id
        - project
        - monitor
        - created_at
        properties:
          id:
            type: string
          project:
            type: string
          monitor:
            type: string
          created_at:
            type: string
            format: date-time
      description: A stranger's words.
      examples:
      - id: obs_01a2aef5a2f1744ab6d90c3e81f5d27a
        project: proj_01a2aef5a1c47d0b8e35f2a96c07b1d4
        monitor: mon_01a2aef5a2037b6c9d41e08f5a2c7e93
        title: A year of handling refunds by hand
        url: https://news.example.com/posts/refunds
        summary: What we would automate, and what we would not.
        published_at: "2026-12-24T09:00:00Z"
        created_at: "2026-12-25T20:47:42.714648Z"
    SourcePolicy:
      type: object
      required:
      - allowed
      - outreach
      - version
      properties:
        allowed:
          type: array
          items:
            $ref: "#/components/schemas/AllowedSource"
        outreach:
          $ref: "#/components/schemas/OutreachPolicy"
        version:
          type: integer
          format: int32
          description: 0 until a policy is first saved.
      examples:
      - allowed:
        - host: news.example.com
          paths:
          - /feeds
        outreach:
          enabled: true
          recipient_domains:
          - example.com
          daily_cap: 20
          disclosure: An AI agent wrote this for Acme.
        version: 1
    SourceSync:
      type: object
      required:
      - commit_sha
      - synced_at
      - skills
      - skipped
      properties:
        commit_sha:
          type: string
        synced_at:
          type: string
          format: date-time
        skills:
          type: array
          items:
            $ref: "#/components/schemas/SyncedSkill"
        skipped:
          type: array
          items:
            $ref: "#/components/schemas/SkippedFolder"
          description: Folders with a `SKILL.md` that could not be read.
    StandingApproval:
      type: object
      required:
      - id
      - status
      - deployment
      - binding
      - binding_version
      - action
      - rule
      - scope
      - session
      - principal
      - max_calls
      - used_calls
      - granted_by
      - groups
      - approval
      - expires_at
      - created_at
      - version
      properties:
        id:
          type: string
        status:
          $ref: "#/components/schemas/StandingStatus"
        deployment:
          type: string
        binding:
          type: string
        binding_version:
          type: integer
          format: int32
        action:
          type: string
        rule:
          type: string
          description: The `when` of the rule whose calls it covers.
        definitions:
          type:
          - string
          - "null"
          description: >-
            A digest of the policy's definitions and counters, if that rule uses any. It
            covers no call once they change.
        scope:
          $ref: "#/components/schemas/StandingScope"
        session:
          type: string
          description: Where it was given.
        principal:
          type: string
          description: The approved call's requester.
        when:
          type:
          - string
          - "null"
        max_calls:
          type: integer
          format: int32
          minimum: 0
        used_calls:
          type: integer
          format: int32
          minimum: 0
        granted_by:
          type: string
        groups:
          type: array
          items:
            type: string
          description: Those of theirs that were among the approvers.
        standalone:
          type: boolean
          description: >-
            Whether it was given under `--standalone-operator`, where a rule's `approvers`
            are ignored.
        approval:
          type: string
          description: The approval that it was given with.
        expires_at:
          type: string
          format: date-time
        revoked_at:
          type:
          - string
          - "null"
          format: date-time
        revoked_by:
          type:
          - string
          - "null"
        created_at:
          type: string
          format: date-time
        version:
          type: integer
          format: int32
    StandingScope:
      type: string
      enum:
      - session
      - principal
    StandingStatus:
      type: string
      enum:
      - active
      - used_up
      - expired
      - revoked
    StreamFrame:
      oneOf:
      - $ref: "#/components/schemas/Event"
      - $ref: "#/components/schemas/ReplyFragment"
    Submission:
      type: object
      required:
      - skill_source
      - branch
      - commit_sha
      - submitted_at
      properties:
        skill_source:
          type: string
        branch:
          type: string
        commit_sha:
          type: string
        submitted_at:
          type: string
          format: date-time
    SubmissionAttempt:
      type: object
      description: Recorded before anything is pushed.
      required:
      - source_version
      - skill_source
      - acted_as
      - branch
      - base_commit_sha
      - base_content_sha256
      - expected_base_digest
      - prepared_commit_sha
      - started_at
      properties:
        source_version:
          type: integer
          format: int32
          description: The proposal's version when this was requested.
        skill_source:
          type: string
        acted_as:
          type: string
          description: The principal who submitted it.
        branch:
          type: string
        base_commit_sha:
          type: string
        base_content_sha256:
          type:
          - string
          - "null"
          description: Of the `SKILL.md` that it replaces. Null for a new Skill.
        expected_base_digest:
          type:
          - string
          - "null"
          description: >-
            Of the Skill that the source had when the proposal was verified. Null if it had
            none.
        prepared_commit_sha:
          type: string
        started_at:
          type: string
          format: date-time
    SyncedSkill:
      type: object
      required:
      - folder
      - id
      - version
      - digest
      - content_sha256
      properties:
        folder:
          type: string
        id:
          type: string
        version:
          type: integer
          format: int32
        digest:
          type: string
        content_sha256:
          type: string
          description: Of its `SKILL.md`.
    Tally:
      type: object
      description: Counts over the trials whose two Sessions were both graded.
      required:
      - wins
      - losses
      - ties
      - passed_with_skill
      - loaded_skill
      properties:
        wins:
          type: integer
          format: int32
          description: Passed with the Skill only.
          minimum: 0
        losses:
          type: integer
          format: int32
          description: Passed in the baseline only.
          minimum: 0
        ties:
          type: integer
          format: int32
          minimum: 0
        passed_with_skill:
          type: integer
          format: int32
          minimum: 0
        loaded_skill:
          type: integer
          format: int32
          minimum: 0
    Task:
      allOf:
      - $ref: "#/components/schemas/TaskSource"
      - type: object
        required:
        - id
        - deployment
        - instructions
        - work_run
        - work_session
        - created_at
        properties:
          id:
            type: string
          deployment:
            type: string
          instructions:
            type: string
          schedule:
            type:
            - string
            - "null"
            description: The schedule that started it, if one did.
          work_run:
            type: string
          work_session:
            type: string
          created_at:
            type: string
            format: date-time
      description: A row of the ledger. It never changes.
      examples:
      - id: task_01a2aef5c4d27b0e8f3a61c95d7e4003
        deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
        session: sess_01a2aef58c9b71109a1793f5617a8e7c
        source_run: run_01a2aef58c9c7166abceb8b8b646f8c8
        source_turn: 1
        action_call: call_01a2aef58cc5716e92376c275ba6c81f
        actor: user:dev
        via: null
        message: 3
        thread: null
        instructions: Find out why order 7 is late.
        schedule: null
        work_run: run_01a2aef5c4d27b0e8f3a61c95d7e4004
        work_session: sess_01a2aef5c4d27b0e8f3a61c95d7e4005
        created_at: "2026-12-25T20:47:37.627960Z"
    TaskSource:
      type: object
      description: Where in a conversation some work was asked for.
      required:
      - session
      - source_run
      - source_turn
      - action_call
      - actor
      - message
      properties:
        session:
          type: string
          description: The conversation.
        source_run:
          type: string
        source_turn:
          type: integer
          format: int32
          minimum: 0
        action_call:
          type: string
        actor:
          type: string
          description: The principal that the work is done for.
        via:
          type:
          - string
          - "null"
          description: The key that acted for them, if one did.
        message:
          type: integer
          format: int64
          description: The `seq` of the message that the source Run was answering.
        thread:
          type:
          - string
          - "null"
    Team:
      type: object
      required:
      - id
      - name
      - description
      - instructions
      - lead
      - members
      - created_at
      - updated_at
      - version
      properties:
        id:
          type: string
        name:
          type: string
        description:
          type: string
        instructions:
          type: string
          description: Given to every member, after its own.
        lead:
          type: string
          description: The id of the member that answers and delegates.
        members:
          type: array
          items:
            $ref: "#/components/schemas/TeamMember"
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
        version:
          type: integer
          format: int32
      examples:
      - id: team_01a2aef5c4d27b0e8f3a61c95d7e4001
        name: desk
        description: ""
        instructions: Answer within the hour.
        lead: agent_01a2aef420957310947a0115a3c941de
        members:
        - agent: agent_01a2aef420957310947a0115a3c941de
          agent_version: 1
          name: support
          role: Answers customers
        - agent: agent_01a2aef5c4d27b0e8f3a61c95d7e4002
          agent_version: 1
          name: clerk
          role: Makes refunds
        created_at: "2026-12-25T20:47:37.627960Z"
        updated_at: "2026-12-25T20:47:37.627960Z"
        version: 1
    TeamMember:
      type: object
      required:
      - agent
      - agent_version
      - name
      - role
      properties:
        agent:
          type: string
        agent_version:
          type: integer
          format: int32
        name:
          type: string
          description: The Agent's name at that version, by which the lead delegates to it.
        role:
          type: string
    Touch:
      type: string
      enum:
      - ended
      - stricter
    TouchedCall:
      type: object
      required:
      - outcome
      - reason
      - action_call
      - run
      - binding
      - action
      - arguments
      properties:
        outcome:
          $ref: "#/components/schemas/Touch"
        reason:
          type: string
        action_call:
          type: string
        approval:
          type:
          - string
          - "null"
        run:
          type: string
        binding:
          type: string
        action:
          type: string
        summary:
          type:
          - string
          - "null"
        arguments:
          type: object
    TrialReport:
      allOf:
      - $ref: "#/components/schemas/Tally"
      - type: object
        required:
        - tokens
        - source_sessions_tainted
        - trials
        properties:
          tokens:
            type: integer
            format: int64
            minimum: 0
          source_sessions_tainted:
            type: boolean
            description: >-
              Whether a source Session had read untrusted content, which may then have shaped
              the Skill.
          trials:
            type: array
            items:
              $ref: "#/components/schemas/VerificationTrial"
            description: Those of every verification, oldest first.
    TrialSession:
      type: object
      required:
      - session
      - loaded_skill
      - tokens
      - grading_errors
      properties:
        session:
          type: string
        loaded_skill:
          type: boolean
          description: >-
            Whether the Agent loaded the Skill, or in a baseline the version it would
            replace.
        passed:
          type:
          - boolean
          - "null"
          description: Null until it is graded, and for good if it cannot be.
        explanation:
          type:
          - string
          - "null"
          description: The grader's reason, or why there is no grade. Null while it is under way.
        tokens:
          type: integer
          format: int64
          description: Of its Run and its grading.
          minimum: 0
        grading_errors:
          type: integer
          format: int32
          description: Grades that could not be read.
          minimum: 0
    Trigger:
      type: object
      required:
      - id
      - url
      - deployment
      - name
      - instructions
      - signature
      - payload_fields
      - context
      - disabled
      - created_at
      - updated_at
      - version
      properties:
        id:
          type: string
        url:
          type: string
          description: Where the other service is to post.
        deployment:
          type: string
        name:
          type: string
        instructions:
          type: string
        signature:
          $ref: "#/components/schemas/TriggerSignature"
        signature_header:
          type:
          - string
          - "null"
        delivery_header:
          type:
          - string
          - "null"
        when:
          type:
          - string
          - "null"
        payload_fields:
          type: array
          items:
            type: string
        context:
          type: object
          additionalProperties:
            type: string
          propertyNames:
            type: string
        disabled:
          type: boolean
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
        version:
          type: integer
          format: int32
      examples:
      - id: trg_01a2aef58cc972b299951d3ba4cf9a31
        url: >-
          https://countersign.example.com/triggers/acme/trg_01a2aef58cc972b299951d3ba4cf9a31
        deployment: dep_01a2aef4210b7676a981b6d78d7bc1ba
        name: issues
        instructions: Label this issue.
        signature: hmac
        signature_header: null
        delivery_header: null
        when: payload.action == 'opened'
        payload_fields: []
        context: {}
        disabled: false
        created_at: "2026-12-25T20:47:37.673335Z"
        updated_at: "2026-12-25T20:47:37.673335Z"
        version: 1
    TriggerSignature:
      type: string
      enum:
      - standard
      - hmac
    Turn:
      type: object
      required:
      - turn
      - model
      - calls
      - errors
      properties:
        turn:
          type: integer
          format: int32
          description: From 1.
          minimum: 0
        provider:
          oneOf:
          - $ref: "#/components/schemas/Provider"
            description: Null if no model answered, and the profile no longer has the one that was asked.
          - type: "null"
        model:
          type: string
        request:
          type:
          - object
          - "null"
          description: The body, in the provider's format. Its options are the profile's present ones.
        answer:
          description: The message as the provider sent it. Null if there was none that could be kept.
        text:
          type:
          - string
          - "null"
        calls:
          type: array
          items:
            $ref: "#/components/schemas/TurnCall"
        errors:
          type: array
          items:
            type: string
          description: Why each attempt before the answer failed.
        usage:
          oneOf:
          - $ref: "#/components/schemas/Usage"
          - type: "null"
    TurnCall:
      type: object
      required:
      - action_call
      - tool
      - arguments
      properties:
        action_call:
          type: string
        tool:
          type: string
        arguments:
          type: object
    Unsubscribe:
      type: object
      required:
      - address
      - created_at
      properties:
        address:
          type: string
        created_at:
          type: string
          format: date-time
      examples:
      - address: ana@example.com
        created_at: "2026-12-25T20:47:42.714648Z"
    UpgradeFinding:
      type: object
      required:
      - kind
      - message
      - before
      - after
      - needs_review
      properties:
        kind:
          $ref: "#/components/schemas/UpgradeFindingKind"
        action:
          type:
          - string
          - "null"
          description: Null for the Skill as a whole.
        message:
          type: string
        before: {}
        after: {}
        needs_review:
          type: boolean
          description: False for actions that the binding does not grant.
    UpgradeFindingKind:
      type: string
      enum:
      - action_added
      - action_removed
      - schema_changed
      - effect_changed
      - host_changed
      - credentials_changed
      - instructions_changed
      - request_changed
      - safeguards_changed
      - configuration_needed
      - downgrade
    UpgradePlan:
      type: object
      required:
      - binding
      - binding_version
      - from
      - to
      - digest
      - review_required
      - findings
      - unfinished_calls
      properties:
        binding:
          type: string
        binding_version:
          type: integer
          format: int32
        from:
          $ref: "#/components/schemas/SkillRef"
        to:
          $ref: "#/components/schemas/SkillRef"
        digest:
          type: string
          description: Covers the binding's version, both Skills and the findings.
        review_required:
          type: boolean
        findings:
          type: array
          items:
            $ref: "#/components/schemas/UpgradeFinding"
        unfinished_calls:
          type: array
          items:
            type: string
          description: Calls accepted on the old version that have yet to end.
      examples:
      - binding: payments
        binding_version: 1
        from:
          id: payments
          source: local
          version: 1
        to:
          id: payments
          source: local
          version: 2
        digest: 0b1f5c0e7d5c4f6f8a3f1f0a6f1e2d3c4b5a69788796a5b4c3d2e1f00f1e2d3c
        review_required: true
        findings:
        - kind: effect_changed
          action: refund
          message: "Changed: the effect of `refund`."
          before: write
          after: destructive
          needs_review: true
        unfinished_calls: []
    UpgradeTarget:
      type: object
      required:
      - version
      properties:
        version:
          type: integer
          format: int32
        id:
          type:
          - string
          - "null"
          description: If given, it must be the bound Skill's.
        source:
          type:
          - string
          - "null"
          description: If given, it must be the bound Skill's.
      additionalProperties: false
    Usage:
      type: object
      description: >-
        Cached and cache-write tokens are part of the input; reasoning tokens are part
        of the output.
      required:
      - input_tokens
      - cached_input_tokens
      - cache_write_input_tokens
      - output_tokens
      - reasoning_output_tokens
      - total_tokens
      properties:
        input_tokens:
          type: integer
          format: int64
          minimum: 0
        cached_input_tokens:
          type: integer
          format: int64
          minimum: 0
        cache_write_input_tokens:
          type: integer
          format: int64
          minimum: 0
        output_tokens:
          type: integer
          format: int64
          minimum: 0
        reasoning_output_tokens:
          type: integer
          format: int64
          minimum: 0
        total_tokens:
          type: integer
          format: int64
          minimum: 0
        cost_usd:
          type: number
          format: double
          description: In US dollars. Absent if no model that was used has `prices`.
        unpriced_tokens:
          type: integer
          format: int64
          description: The tokens that `cost_usd` leaves out, since their model has no `prices`.
          minimum: 0
    UsageReport:
      type: object
      required:
      - since
      - until
      - data
      - usage
      properties:
        since:
          type: string
          format: date
        until:
          type: string
          format: date
        data:
          type: array
          items:
            $ref: "#/components/schemas/UsageRow"
          description: By day, and within a day the costliest first.
        next_cursor:
          type:
          - string
          - "null"
          description: Send this as `cursor` to get the next page. Null on the last one.
        usage:
          $ref: "#/components/schemas/Usage"
          description: Of all pages.
    UsageRow:
      allOf:
      - $ref: "#/components/schemas/Usage"
      - type: object
        properties:
          day:
            type:
            - string
            - "null"
            format: date
          deployment:
            type:
            - string
            - "null"
            description: Empty for work outside any, such as checking a model.
          deployment_name:
            type:
            - string
            - "null"
          model:
            type:
            - string
            - "null"
            description: Empty for what an earlier release counted.
          principal:
            type:
            - string
            - "null"
      description: What it is not grouped by is null.
    Verdict:
      type: string
      enum:
      - satisfied
      - not_satisfied
      - regressed
      - no_benefit
      - inconclusive
    Verification:
      type: object
      required:
      - session
      - started_at
      - result
      - source_version
      - principal
      - launched_at
      properties:
        session:
          type: string
          description: The first trial with the Skill.
        started_at:
          type: string
          format: date-time
        result:
          oneOf:
          - $ref: "#/components/schemas/VerificationResult"
          - type: "null"
        source_version:
          type: integer
          format: int32
          description: The proposal's version when this was requested.
        principal:
          type: string
        launched_at:
          type:
          - string
          - "null"
          format: date-time
          description: When its Sessions had all been opened.
        tasks:
          type: array
          items:
            $ref: "#/components/schemas/VerificationTask"
          description: What its trials' `task` counts in. Empty if an earlier release began it.
    VerificationResult:
      type: object
      required:
      - verdict
      - explanation
      - cost_tokens
      - completed_at
      properties:
        verdict:
          $ref: "#/components/schemas/Verdict"
        explanation:
          type: string
        cost_tokens:
          type: integer
          format: int64
          description: Of all its trials and their grading.
          minimum: 0
        completed_at:
          type: string
          format: date-time
    VerificationTask:
      type: object
      description: A message to send the Agent, and what a good handling of it looks like.
      required:
      - task
      - rubric
      properties:
        task:
          type: string
        rubric:
          type: string
      additionalProperties: false
    VerificationTrial:
      type: object
      description: One task, run with the Skill and without.
      required:
      - verification
      - task
      - with_skill
      - baseline
      properties:
        verification:
          type: integer
          description: Which verification it belongs to, from 1.
          minimum: 0
        task:
          type: integer
          description: Which of that verification's tasks it ran, from 0.
          minimum: 0
        with_skill:
          $ref: "#/components/schemas/TrialSession"
        baseline:
          $ref: "#/components/schemas/TrialSession"
    Wake:
      type: object
      description: What a waiting Run waits for.
      required:
      - condition
      - ids
      properties:
        condition:
          $ref: "#/components/schemas/WakeCondition"
        ids:
          type: array
          items:
            type: string
          description: "By condition: approvals, credential requests, child Runs, or the waiting calls."
        until:
          type:
          - string
          - "null"
          format: date-time
          description: When a timer ends, or the wait for a credential or a Runner does.
        notice:
          type:
          - string
          - "null"
          description: "On a Run as it is read: says so if no Runner serves its calls."
    WakeCondition:
      type: string
      description: In the order in which a Run shows them.
      enum:
      - approval
      - credential_request
      - children
      - binding_upgrade
      - runner
      - timer
    Webhook:
      type: object
      required:
      - id
      - origin
      - description
      - format
      - events
      - deployments
      - disabled
      - console_base_url
      - created_at
      - updated_at
      - version
      properties:
        id:
          type: string
        origin:
          type: string
          description: Of its URL. The rest may be a secret, and is not shown.
        url_digest:
          type:
          - string
          - "null"
          description: >-
            SHA-256 of its id followed by its URL, by which a client can tell whether a URL
            is the one.
        name:
          type:
          - string
          - "null"
          description: What an `apply` file calls it.
        managed_by:
          type:
          - string
          - "null"
          description: That file.
        description:
          type: string
        format:
          $ref: "#/components/schemas/WebhookFormat"
        slack:
          oneOf:
          - $ref: "#/components/schemas/SlackApp"
            description: With the format `slack_app`.
          - type: "null"
        mail:
          oneOf:
          - $ref: "#/components/schemas/MailSettings"
            description: With the format `mail`.
          - type: "null"
        request_url:
          type:
          - string
          - "null"
          description: "With the format `slack_app`: where Slack is to send presses."
        events:
          type: array
          items:
            $ref: "#/components/schemas/WebhookEventType"
        deployments:
          type: array
          items:
            type: string
          description: Empty means all.
        disabled:
          type: boolean
          description: Also set when the endpoint answers 410.
        console_base_url:
          type: string
          description: Where links lead, for a worker that has no `--public-url`.
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
        version:
          type: integer
          format: int32
      examples:
      - id: whk_01a2aef58c9b71109a1793f5617a8e7c
        origin: https://hooks.example.com
        description: ""
        format: standard
        events:
        - approval.requested
        deployments: []
        disabled: false
        console_base_url: https://agents.example.com
        created_at: "2026-12-25T20:47:37.627912Z"
        updated_at: "2026-12-25T20:47:37.627912Z"
        version: 1
    WebhookAttempt:
      type: object
      required:
      - created_at
      properties:
        response_status:
          type:
          - integer
          - "null"
          format: int32
          minimum: 0
        error:
          type:
          - string
          - "null"
          description: Why there was no answer, or whom a mail did not reach.
        created_at:
          type: string
          format: date-time
    WebhookDelivery:
      type: object
      required:
      - id
      - webhook
      - status
      - event
      - attempts
      - created_at
      properties:
        id:
          type: string
          description: Sent as `webhook-id`, the same on every attempt.
        webhook:
          type: string
        status:
          $ref: "#/components/schemas/WebhookDeliveryStatus"
        event:
          $ref: "#/components/schemas/WebhookEvent"
        attempts:
          type: array
          items:
            $ref: "#/components/schemas/WebhookAttempt"
        created_at:
          type: string
          format: date-time
      examples:
      - id: msg_01a2aef58c9b71109a1793f5617a8e7c
        webhook: whk_01a2aef58c9b71109a1793f5617a8e7c
        status: delivered
        event:
          type: webhook.test
          timestamp: "2026-12-25T20:47:37.627912Z"
          data:
            id: whk_01a2aef58c9b71109a1793f5617a8e7c
          deployment: null
        attempts:
        - response_status: 204
          error: null
          created_at: "2026-12-25T20:47:37.627912Z"
        created_at: "2026-12-25T20:47:37.627912Z"
    WebhookDeliveryStatus:
      type: string
      enum:
      - pending
      - delivered
      - failed
    WebhookEvent:
      type: object
      required:
      - type
      - timestamp
      - data
      properties:
        type:
          $ref: "#/components/schemas/WebhookEventType"
        timestamp:
          type: string
          format: date-time
        data:
          type: object
          description: >-
            The approval, request, Run, action call, proposal or webhook, as its own route
            gives it.
        deployment:
          type:
          - string
          - "null"
          description: The deployment's id, where the event has one.
    WebhookEventType:
      type: string
      enum:
      - approval.requested
      - approval.closed
      - approval.updated
      - approval.reminded
      - approval.escalated
      - credential_request.opened
      - setup_request.opened
      - run.completed
      - run.failed
      - run.canceled
      - action_call.outcome_unknown
      - action_call.settled
      - skill_proposal.changed
      - webhook.test
    WebhookFormat:
      type: string
      enum:
      - standard
      - slack
      - slack_app
      - mail
    Zip:
      type: string
      format: binary
      description: A zip of one `SKILL.md` folder.
