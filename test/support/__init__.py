"""What the process-level tests share. The fixtures are in conftest.py."""
