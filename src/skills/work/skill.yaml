id: work
description: Wait, schedule work for later, run it in parallel or in the background, and hand it to Team members.
actions:
  wait:
    description: Pause, then carry on in this reply. Give `seconds` or `until`. Calls proposed after it wait with it.
    effect: internal
    input_schema:
      type: object
      properties:
        seconds: {type: integer, minimum: 1, maximum: 31536000}
        until: {type: string, description: "A time such as 2027-01-31T09:00."}
        time_zone: {type: string, description: "An IANA name such as Europe/Oslo. The default is UTC."}
      additionalProperties: false
  schedule:
    description: >-
      Start a task later, once or again and again. Give one of `in_seconds`, `at` and `cron`.
      Each task reports to this conversation.
    effect: internal
    input_schema:
      type: object
      properties:
        instructions: {type: string, minLength: 1, maxLength: 16384, description: "All that the task needs. It does not see this conversation."}
        in_seconds: {type: integer, minimum: 1, maximum: 31536000}
        at: {type: string, description: "A time such as 2027-01-31T09:00."}
        cron: {type: string, maxLength: 256, description: "Five fields: minute, hour, day of month, month and day of week."}
        time_zone: {type: string, description: "An IANA name such as Europe/Oslo. The default is UTC."}
      required: [instructions]
      additionalProperties: false
  list_schedules:
    description: List this conversation's active schedules, and tell the present time.
    effect: internal
  cancel_schedule:
    description: Cancel one of this conversation's schedules.
    effect: internal
    input_schema:
      type: object
      properties:
        schedule: {type: string, description: Its id.}
      required: [schedule]
      additionalProperties: false
  fork:
    description: Have copies of yourself do several tasks in parallel, and get all their replies. They share your limits.
    effect: internal
    input_schema:
      type: object
      properties:
        tasks:
          type: array
          minItems: 1
          items: {type: string, minLength: 1, maxLength: 16384}
          description: All that each copy needs. It does not see this conversation.
      required: [tasks]
      additionalProperties: false
  delegate:
    description: As a Team's lead, hand a task to a member and get its reply. It shares your limits.
    effect: internal
    input_schema:
      type: object
      properties:
        member: {type: string, description: The member's name.}
        task: {type: string, minLength: 1, maxLength: 16384, description: "All that the member needs. It does not see this conversation."}
      required: [member, task]
      additionalProperties: false
  start_task:
    description: Start work in the background, and go on without it. It reports to this conversation when it ends.
    effect: internal
    input_schema:
      type: object
      properties:
        instructions: {type: string, minLength: 1, maxLength: 16384, description: "All that the task needs. It does not see this conversation."}
      required: [instructions]
      additionalProperties: false
