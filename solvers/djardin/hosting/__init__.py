"""Running a user's bot: finding it, giving it a process, and noticing when its code changes."""
