package trigger

// OwnManager gives tests the Manager that a Capture embeds.
func (m *Manager) OwnManager() *Manager { return m }
