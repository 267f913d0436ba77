id: source
description: Read RSS and Atom feeds and web pages, on the hosts that the source policy allows.
actions:
  read_feed:
    description: Read the latest entries of an RSS, Atom or JSON feed.
    effect: read
    untrusted_output: true
    input_schema:
      type: object
      properties:
        url: {type: string}
        limit: {type: integer, minimum: 1, maximum: 200, default: 20}
      required: [url]
      additionalProperties: false
  read_page:
    description: Read a web page as text, with its links. Its scripts are not run.
    effect: read
    untrusted_output: true
    input_schema:
      type: object
      properties:
        url: {type: string}
      required: [url]
      additionalProperties: false
