package confine

import (
	"slices"
	"strings"
)

// unaskedHosts are those that browsers and toolchains call by themselves, for updates and telemetry. Nothing fails
// without them. So they are refused and logged like any other, but nobody is asked about them.
var unaskedHosts = strings.Fields(`
	clients2.google.com android.clients.google.com mtalk.google.com redirector.gvt1.com update.googleapis.com
	clientservices.googleapis.com optimizationguide-pa.googleapis.com content-autofill.googleapis.com
	passwordsleakcheck-pa.googleapis.com
	detectportal.firefox.com firefox.settings.services.mozilla.com incoming.telemetry.mozilla.org aus5.mozilla.org
	telemetry.nextjs.org telemetry.vercel.com telemetry.astro.build telemetry.nuxt.com telemetry.go.dev
	checkpoint.prisma.io checkpoint-api.hashicorp.com scarf.sh`)

func isUnasked(host string) bool { return slices.Contains(unaskedHosts, host) }
