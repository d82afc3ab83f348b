"""Clients of the orders service, written from docs/wire.md. They share no code with busproof."""
