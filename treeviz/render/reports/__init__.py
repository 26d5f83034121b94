"""Rules, explanations and summaries as text, Markdown and notebook tables."""
