"""Training the models of a group's affect and of the interlocutor."""
