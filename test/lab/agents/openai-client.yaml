flows:
  answer:
    budget: 3s
    steps:
      - { tool: search, timeout: 10s }
      - { model: write, ladder: models }
ladders:
  models:
    rungs:
      - { provider: large, timeout: 10s, retries: 1, cost: 0.002 }
      - { provider: small, timeout: 10s, cost: 0.001 }
