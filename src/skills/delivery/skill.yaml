id: delivery
description: Send mail, with this conversation's charts and documents attached.
credentials:
  smtp: {label: "The mail server's user name and password, if it needs them"}
actions:
  send_mail:
    description: Send one plain-text mail.
    effect: external
    timeout_seconds: 60
    input_schema:
      type: object
      properties:
        to: {type: array, items: {type: string}, minItems: 1, maxItems: 16, description: "Bare addresses, such as ana@example.com."}
        subject: {type: string, minLength: 1, maxLength: 256}
        body: {type: string, minLength: 1}
        attachments: {type: array, items: {type: string}, maxItems: 16, default: [], description: Ids of artifacts.}
      required: [to, subject, body]
      additionalProperties: false
