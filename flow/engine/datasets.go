package engine

import (
	"errors"
	"fmt"

	"github.com/weirflow/weir/flowfile/history"
	"github.com/weirflow/weir/flowfile/repo"
)

func (s *session) History(dataset string, create bool, spec history.Spec, change func(*history.Set) (int64, error)) (err error) {
	if s.dataset == nil {
		if err := history.CheckDataset(dataset); err != nil {
			return err
		}
		if s.dataset, err = s.engine.repo.UseDataset(s.ctx, dataset); err != nil {
			return err
		}
		s.datasetName = dataset
	} else if dataset != s.datasetName {
		// Two sessions could each hold the one that the other waits for.
		return s.spoil(errors.New("the processor used two datasets in one session"))
	}
	if err = s.dataset.Change(spec, create, change); errors.Is(err, repo.ErrNoDataset) {
		return fmt.Errorf("%w; turn createDataset on, or create it on the Datasets page or with `weir dataset create %s --data %s`", err, dataset, s.engine.repo.Dir())
	}
	return err
}
