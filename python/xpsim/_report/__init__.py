"""What the pytest plugin measures, prints and saves. Nothing here imports pytest."""
