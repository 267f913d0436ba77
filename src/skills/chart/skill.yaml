id: chart
description: Draw a line, bar or scatter chart as a picture, from data that you give or that an earlier call returned.
actions:
  draw:
    description: Draw a chart. Give `data`, or leave it out to use an earlier call's output without retyping it.
    effect: internal
    input_schema:
      type: object
      properties:
        type: {type: string, enum: [line, bar, scatter], default: line}
        title: {type: string, maxLength: 200}
        data: {type: array, items: {}, description: "Rows, each an object or a list."}
        call: {type: string, description: "Without `data`: the id or the tool name of the call to use. The default is the latest."}
        pointer: {type: string, description: "Where the rows are in that output, such as /result/prices. CSV text and objects of columns work too."}
        x: {type: string, description: "The field for the horizontal axis: a name, a position such as 0, or $key for rows that are keyed by it."}
        "y": {type: array, items: {type: string}, minItems: 1, maxItems: 8, description: The field of each series.}
        x_type: {type: string, enum: [auto, date, number, category], default: auto, description: "With `date`, numbers are Unix times."}
        x_label: {type: string, maxLength: 100}
        y_label: {type: string, maxLength: 100}
      required: [title, x, "y"]
      additionalProperties: false
