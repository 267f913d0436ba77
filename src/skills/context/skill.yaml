id: context
description: Read what did not fit in the prompt. It reaches only the deployment's own Skills and the Session's own results.
actions:
  load_skill:
    description: Load the instructions of one of your Skills, or one of its files.
    effect: internal
    input_schema:
      type: object
      properties:
        name: {type: string, description: The Skill's name.}
        file: {type: string, description: "A file's path. Leave it out to load the instructions."}
      required: [name]
      additionalProperties: false
  read_result:
    description: Read more of a result that you were shown only a preview of.
    effect: internal
    input_schema:
      type: object
      properties:
        call: {type: string, description: The id that the preview gave.}
        offset: {type: integer, minimum: 0, default: 0, description: The byte to start from.}
      required: [call]
      additionalProperties: false
