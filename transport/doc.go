// Package transport makes a fleet of hosts that know and can reach each other: a key per host, a signed
// roster, pairing, gossip and calls over mutual TLS. It knows nothing of harnesses.
//
// [Create], [Join] and [Open] give a [Fleet], which any number of processes may hold on one state folder.
// It signs, edits the roster and calls peers. One of those processes, the agent, also runs [Fleet.Listen].
//
// Trust rests on the roster and on keys proved by TLS or a signature. Addresses, mDNS answers and gossip
// are hints: a false one can delay a call but cannot redirect it.
package transport
