"""What the panel asks before it imports a file."""
