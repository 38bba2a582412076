package recordpath

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/flowfile/record"
)

type algorithm func([]byte) []byte

func sumOf[H hash.Hash](start func() H) algorithm {
	return func(data []byte) []byte {
		h := start()
		_, _ = h.Write(data)
		return h.Sum(nil)
	}
}

func algorithmNamed(name string) (algorithm, error) {
	all := map[string]algorithm{
		"MD2": md2, "MD5": sumOf(md5.New), "SHA": sumOf(sha1.New), "SHA-1": sumOf(sha1.New),
		"SHA-224": sumOf(sha256.New224), "SHA-256": sumOf(sha256.New), "SHA-384": sumOf(sha512.New384), "SHA-512": sumOf(sha512.New),
		"SHA-512/224": sumOf(sha512.New512_224), "SHA-512/256": sumOf(sha512.New512_256),
		"SHA3-224": sumOf(sha3.New224), "SHA3-256": sumOf(sha3.New256), "SHA3-384": sumOf(sha3.New384), "SHA3-512": sumOf(sha3.New512),
	}
	known := slices.Sorted(maps.Keys(all))
	if i := names.Index(name, known); i >= 0 {
		return all[known[i]], nil
	}
	return nil, fmt.Errorf("there is no hash algorithm %s; choose from %s", excerpt(name), strings.Join(known, ", "))
}

func digest(c *call) evaluator {
	sum := required(c, "algorithm", settingOf(c, 1, "", cached(algorithmNamed)))
	return c.each(func(e *evaluation, here *Match, v record.Value) (record.Value, error) {
		sum, ok := sum(e, here)
		if !ok {
			return v, nil
		}
		return record.StringOf(hex.EncodeToString(sum([]byte(content(v))))), nil
	})
}

func uuid5(c *call) evaluator {
	namespace := settingOf(c, 1, uuid.Nil.String(), func(text string) (uuid.UUID, error) {
		id, err := uuid.Parse(text)
		if err != nil {
			return id, fmt.Errorf("the namespace %s is not a UUID", excerpt(text))
		}
		return id, nil
	})
	return c.eachOrNull(func(e *evaluation, here *Match, v record.Value) (record.Value, error) {
		namespace, _ := namespace(e, here)
		return record.StringOf(uuid.NewSHA1(namespace, []byte(content(v))).String()), nil
	})
}
