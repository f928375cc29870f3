"""Matrix, encrypted rooms too, as a transport of the chat channel."""
