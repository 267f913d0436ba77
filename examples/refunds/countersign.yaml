# A support Agent that can refund orders. `countersign apply` this file, with shop.py running.

credentials:
  payments-key:
    env: SHOP_KEY
    origins: ["http://127.0.0.1:9000"]

profiles:
  default:
    models:
      - {provider: openai_chat, model: scripted, base_url: "http://127.0.0.1:9000/v1"}

skills:
  payments:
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
          url: http://127.0.0.1:9000/orders/{order_id}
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
          url: http://127.0.0.1:9000/orders/{order_id}/refunds
          auth: {credential: api_key}

agents:
  support:
    instructions: You work in a shop's support team. Help customers with their orders, briefly and kindly.

deployments:
  support-prod:
    agent: support
    policy:
      rules:
        - when: action == 'refund' && arguments.cents > evidence.get_order.cents
          decision: deny
          reason: A refund cannot be more than the order cost.
        - when: action == 'refund' && arguments.cents > 2000
          decision: require_approval
          reason: Refunds over $20 need a person's approval.
        - when: action == 'refund'
          decision: allow
    bindings:
      payments:
        actions: [get_order, refund]
        credentials: {api_key: payments-key}
