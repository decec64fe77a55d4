package audit

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"fmt"
)

const (
	// headSize never varies and is less than a disk sector, so that one write
	// in place replaces a head whole.
	headSize   = 320
	headFormat = "godspeed-audit-head/1 closed=%t inherited=%d count=%d hash=%q"
)

// head says how far a log reached when it was signed.
type head struct {
	closed    bool
	inherited int // leading records that were written without a head
	count     int
	hash      string
}

func (h head) statement() string {
	return fmt.Sprintf(headFormat, h.closed, h.inherited, h.count, h.hash)
}

// message is what the signature covers.
func (h head) message(sessionID string) []byte {
	return []byte(h.statement() + "\n" + sessionID)
}

func (h head) sign(sessionID string, key ed25519.PrivateKey) []byte {
	return h.file(ed25519.Sign(key, h.message(sessionID)))
}

func (h head) file(signature []byte) []byte {
	return fmt.Appendf(nil, "%-*s\n", headSize-1, h.statement()+"\n"+hex.EncodeToString(signature))
}

// parseHead returns the head in data if pub signed it for this session.
func parseHead(data []byte, sessionID string, pub ed25519.PublicKey) (head, error) {
	var h head
	var signature []byte
	_, err := fmt.Sscanf(string(data), headFormat+"\n%x", &h.closed, &h.inherited, &h.count, &h.hash, &signature)
	if err != nil || !bytes.Equal(data, h.file(signature)) {
		return h, errors.New("the signed head is damaged")
	}
	if len(pub) != ed25519.PublicKeySize || !ed25519.Verify(pub, h.message(sessionID), signature) {
		return h, errors.New("the head was changed, belongs to another session, or was signed with another key")
	}
	return h, nil
}
