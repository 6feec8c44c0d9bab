"""What the servers share: the socket, the Host and Origin checks, private links, a store and a document viewer."""
