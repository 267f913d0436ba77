id: browser
description: Use websites in a real browser, on the hosts that the source policy allows. It can sign in and pay without showing you a secret.
instructions: >-
  Every action returns the page, with a `ref` for each element. Use refs from the latest result only.
  Click in a Turn of its own. Never type a password or a card number: use `sign_in` and `fill_card`.
actions:
  navigate:
    description: Open a page.
    effect: read
    untrusted_output: true
    timeout_seconds: 60
    input_schema:
      type: object
      properties:
        url: {type: string}
      required: [url]
      additionalProperties: false
  observe:
    description: Look at the page again.
    effect: read
    untrusted_output: true
  screenshot:
    description: Take a picture of the page, for the user.
    effect: read
    untrusted_output: true
  click:
    description: Click an element. To follow a plain link, navigate to its `href` instead.
    effect: write
    untrusted_output: true
    timeout_seconds: 60
    input_schema:
      type: object
      properties:
        ref:
          type: string
          x-openseal-observationRef: {roles: [button, link, checkbox, radio, switch, tab, menuitem, option], requireEnabled: true}
      required: [ref]
      additionalProperties: false
  fill:
    description: Put text in a field. Nothing is submitted.
    effect: read
    untrusted_output: true
    input_schema:
      type: object
      properties:
        ref:
          type: string
          x-openseal-observationRef: {roles: [textbox], requireEnabled: true, requireFlags: [editable]}
        value: {type: string, maxLength: 16384}
      required: [ref, value]
      additionalProperties: false
  select:
    description: Choose one of a list's options. Nothing is submitted.
    effect: read
    untrusted_output: true
    input_schema:
      type: object
      properties:
        ref:
          type: string
          x-openseal-observationRef: {roles: [combobox], requireEnabled: true}
        value: {type: string, description: The option's text or value.}
      required: [ref, value]
      additionalProperties: false
  sign_in:
    description: Fill the page's login form with the user's saved login for this site, and submit it.
    effect: read
    untrusted_output: true
    timeout_seconds: 60
    input_schema:
      type: object
      properties:
        ref:
          type: string
          description: The password field, if the page has several.
          x-openseal-observationRef: {roles: [textbox], requireEnabled: true, requireFlags: [password]}
      additionalProperties: false
  fill_card:
    description: Fill the page's card fields with the user's saved card for this site, all but the security code. Nothing is submitted.
    effect: read
    untrusted_output: true
