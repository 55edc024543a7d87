"""The command line client. Of this project it imports only the model."""
