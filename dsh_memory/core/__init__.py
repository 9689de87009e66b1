"""What every operation is given: the Context, the model and the host."""
