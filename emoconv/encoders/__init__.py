"""Frozen pretrained models: frames, content units, the speaker, text and transcripts."""
