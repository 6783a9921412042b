"""Runs Ansible's filter, test, lookup and inventory plugins for Drover, on the controller."""
