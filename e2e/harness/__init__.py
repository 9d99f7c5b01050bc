"""What the scenarios share. The fixtures are in conftest.py."""
