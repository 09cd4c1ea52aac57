"""A generating model, in this process or on an OpenAI-compatible endpoint. It never decides a moderation."""
