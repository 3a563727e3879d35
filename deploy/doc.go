// Package deploy has only tests. They give the files in this folder to the real
// Kubernetes API server, nginx, promtool and systemd-analyze, and run the real
// command with their settings. docs/operations.md says how to use the files.
package deploy
