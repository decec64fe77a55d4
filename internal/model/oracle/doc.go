// Package oracle checks each codec against its provider's official SDK. Both
// hold the same conversation with a scripted server; what they send, what they
// decode and the errors that they see must agree. It is a module of its own, so
// that the program depends on no SDK.
package oracle
