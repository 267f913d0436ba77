id: payments
description: Look up orders and refund them.
instructions: Check the order before you refund it. Amounts are in cents.
credentials:
  api_key: {label: Payments API key}
actions:
  get_order:
    description: Read one order.
    effect: read
    input_schema:
      type: object
      properties:
        order_id: {type: string}
      required: [order_id]
      additionalProperties: false
    http:
      method: GET
      url: https://pay.example.com/orders/{order_id}
      auth: {credential: api_key}
  refund:
    description: Refund part or all of an order.
    effect: write
    input_schema:
      type: object
      properties:
        order_id: {type: string}
        cents: {type: integer, minimum: 1}
      required: [order_id, cents]
      additionalProperties: false
    requires_evidence:
      - {action: get_order, matching: [order_id]}
    http:
      method: POST
      url: https://pay.example.com/orders/{order_id}/refunds
      auth: {credential: api_key}
