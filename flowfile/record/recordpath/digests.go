package recordpath

import (
	"encoding/hex"
	"fmt"

	"github.com/google/uuid"

	"github.com/weirflow/weir/flowfile/digest"
	"github.com/weirflow/weir/flowfile/record"
)

func hashed(c *call) evaluator {
	named := required(c, "algorithm", settingOf(c, 1, "", cached(digest.Named)))
	return c.each(func(e *evaluation, here *Match, v record.Value) (record.Value, error) {
		algorithm, ok := named(e, here)
		if !ok {
			return v, nil
		}
		return record.StringOf(hex.EncodeToString(algorithm.Sum([]byte(content(v))))), nil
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
