"""The shared store: one Redis or Valkey primary, with or without replicas and Sentinels."""
