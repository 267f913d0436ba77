skill: {id: payments, source: local, version: 1}
actions: [get_order, refund]
credentials: {api_key: payments-key}
