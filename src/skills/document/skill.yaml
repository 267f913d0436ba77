id: document
description: Make a PDF from Markdown, with headings, lists, tables, code and this conversation's images.
actions:
  render_pdf:
    description: "Make a PDF. To show a chart or a screenshot, write ![caption](art_…) with its artifact's id."
    effect: internal
    timeout_seconds: 60
    input_schema:
      type: object
      properties:
        title: {type: string, minLength: 1, maxLength: 200, description: Names the file and stands in each footer.}
        markdown: {type: string, minLength: 1}
        paper: {type: string, enum: [a4, letter], default: a4}
      required: [title, markdown]
      additionalProperties: false
