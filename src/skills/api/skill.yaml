id: api
description: Use any HTTP service from its documentation. Read the docs, then get data from it or send it changes.
instructions: >-
  You can reach only the origins below. Authentication is added for you.
  Read the service's documentation before you guess at a route.
credentials:
  token: {label: "The service's credential, if it needs one"}
actions:
  read_docs:
    description: Read a documentation page as text.
    effect: read
    untrusted_output: true
    input_schema:
      type: object
      properties:
        url: {type: string}
      required: [url]
      additionalProperties: false
  get:
    description: Make a GET request.
    effect: read
    untrusted_output: true
    input_schema:
      type: object
      properties:
        url: {type: string}
        query: {type: object, description: Parameters to add to the URL.}
      required: [url]
      additionalProperties: false
  send:
    description: Make a request that changes something.
    effect: write
    untrusted_output: true
    input_schema:
      type: object
      properties:
        method: {type: string, enum: [POST, PUT, PATCH, DELETE], default: POST}
        url: {type: string}
        query: {type: object, description: Parameters to add to the URL.}
        body: {type: [object, array]}
        format: {type: string, enum: [json, form], default: json}
      required: [url]
      additionalProperties: false
