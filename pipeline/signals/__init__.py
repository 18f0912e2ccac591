"""What deserves attention today: unusual rises, priority diseases and leading topics."""
