// Package pluginv1 holds the messages of the plugin protocol, generated from
// plugin.proto. A plugin that is written with package sdk meets them only in
// tests, in what sdktest returns.
package pluginv1
