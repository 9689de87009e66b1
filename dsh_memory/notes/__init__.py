"""What a person does to notes: reading, editing, reviewing and undoing."""
