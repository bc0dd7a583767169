"""Conversations: who speaks when and how, the group's affect, and whom a person talks to."""
