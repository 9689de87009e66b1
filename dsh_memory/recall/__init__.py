"""From a message to the text that the model is given."""
