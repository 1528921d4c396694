"""What every part of Lanai shares: errors, limits, files and names."""
