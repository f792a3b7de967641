"""Tables, learners, filters, searches, fronts and estimates. Nothing here touches a socket, a clock or a file."""
