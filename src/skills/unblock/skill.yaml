id: skills
description: Find Skills in the catalog, and ask the user to set one up or to save a login or a payment card.
instructions: >-
  Finding a Skill or asking for it grants nothing. Never ask for a password or a card number in a message.
  After asking for setup, say so and end your reply.
actions:
  discover:
    description: Search the catalog for Skills whose actions could do something. The best matches come first.
    effect: internal
    input_schema:
      type: object
      properties:
        query: {type: string, maxLength: 512, default: "", description: A few words for what needs doing.}
      additionalProperties: false
  request_credential:
    description: Show the user a card that saves a login or a payment card in the vault, and wait. You never see it.
    effect: internal
    input_schema:
      type: object
      properties:
        kind: {type: string, enum: [website_login, payment_card]}
        website: {type: string, description: "The page's exact origin, such as https://shop.example.com. Required for a login."}
        reason: {type: string, minLength: 1, maxLength: 1024, description: Shown to the user.}
      required: [kind, reason]
      additionalProperties: false
  request_setup:
    description: Show the user a card that sets up, upgrades or reconnects a Skill that `discover` returned.
    effect: internal
    input_schema:
      type: object
      properties:
        skill_id: {type: string, description: "The result's `id`, copied exactly."}
        source: {type: string, description: "The result's `source`, copied exactly."}
        skill_version:
          anyOf: [{type: string}, {type: integer}]
          default: latest
          description: "`latest`, or the result's `version` along with `actions`."
        actions: {type: array, items: {type: string}, default: [], description: The actions that you need.}
        reason: {type: string, minLength: 1, maxLength: 1024, description: Shown to the user.}
      required: [skill_id, source, reason]
      additionalProperties: false
