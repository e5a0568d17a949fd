"""Questions asked of models and logs. Every answer is a table."""
