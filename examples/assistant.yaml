# An Agent on a hosted model, with built-in Skills only. Name a model that your key can use.

credentials:
  model-key:
    env: ANTHROPIC_API_KEY
    origins: ["https://api.anthropic.com"]

profiles:
  default:
    models:
      - {provider: anthropic, model: claude-sonnet-5-5, credential: model-key, stream: true}

agents:
  assistant:
    instructions: Answer briefly. Draw a chart where one would help.

deployments:
  assistant:
    agent: assistant
    bindings:
      work: {actions: [wait, fork]}
      chart: {actions: [draw]}
