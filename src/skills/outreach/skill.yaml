id: outreach
description: Write to people outside on behalf of a project. Open a thread, add a draft, then deliver it.
instructions: >-
  A draft sends nothing. Delivery is a separate step, and happens at most once for a message.
  A disclosure line, and for mail a way to unsubscribe, are added for you.
credentials:
  smtp: {label: "The mail server's user name and password, if it needs them"}
  http: {label: "A credential for delivery by HTTP, if the recipient needs one"}
actions:
  list_projects:
    description: List the projects that you work on.
    effect: internal
  list_observations:
    description: List what a project's source monitors have found, newest first.
    effect: internal
    untrusted_output: true
    input_schema: &project
      type: object
      properties:
        project: {type: string, description: Its id or name.}
      required: [project]
      additionalProperties: false
  list_threads:
    description: List a project's threads, newest first.
    effect: internal
    untrusted_output: true
    input_schema: *project
  read_thread:
    description: Read a thread's drafts, deliveries and replies.
    effect: internal
    untrusted_output: true
    input_schema:
      type: object
      properties:
        thread: {type: string}
      required: [thread]
      additionalProperties: false
  create_thread:
    description: Open a thread with one recipient.
    effect: internal
    input_schema:
      type: object
      properties:
        project: {type: string, description: Its id or name.}
        observation: {type: string, description: "The observation that led to this, if one did."}
        recipient: {type: string, description: "A mail address, or a URL to post to."}
        subject: {type: string}
      required: [project, recipient, subject]
      additionalProperties: false
  add_draft:
    description: Add a draft to a thread. The result has the arguments that would deliver it.
    effect: internal
    input_schema:
      type: object
      properties:
        thread: {type: string}
        body: {type: string}
      required: [thread, body]
      additionalProperties: false
  deliver:
    description: Deliver a draft. Repeat its recipient, subject and body exactly, for the approver to read.
    effect: external
    input_schema:
      type: object
      properties:
        message: {type: string, description: The draft's id.}
        recipient: {type: string}
        subject: {type: string}
        body: {type: string}
      required: [message, recipient, subject, body]
      additionalProperties: false
