"""`lodger eval`: how good a model is as an agent, judged by code."""
