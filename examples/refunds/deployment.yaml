name: support-prod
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
