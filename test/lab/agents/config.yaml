model_list:
  - model_name: large
    litellm_params: { model: openai/large, timeout: 10 }
  - model_name: small
    litellm_params: { model: openai/small, timeout: 10 }
router_settings:
  num_retries: 0
  fallbacks: [{ large: [small] }] # the ladder
