"""The steps of a night, and of the commands that need no Prefect."""
