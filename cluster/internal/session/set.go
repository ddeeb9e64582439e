package session

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage"
)

// This file holds SET, RESET and SHOW.

func (s *Session) set(ctx context.Context, statement *ast.Set) (*Result, error) {
	result := done("SET")
	if statement.Reset && !statement.ToDefault {
		result = done("RESET")
	}
	switch name := statement.Name; {
	case name == "":
		reset := maps.Clone(s.defaults)
		reset["role"] = s.current["role"]
		s.lasting, s.current = reset, reset
		return result, nil
	case !statement.Reset:
		return result, s.assign(ctx, name, statement.Value, statement.Local)
	case name == "session_authorization":
		return result, s.assign(ctx, "role", noRole, statement.Local)
	default:
		value, _ := s.defaults.get(name) // assign refuses a name that is unknown
		return result, s.assign(ctx, name, value, statement.Local)
	}
}

// assign is the one way in which a setting changes.
func (s *Session) assign(ctx context.Context, name, value string, local bool) error {
	current, err := s.current.With(name, value)
	if err == nil {
		err = s.checkLimit(name, current)
	}
	if role := current["role"]; err == nil && role != s.current["role"] && role != noRole {
		err = s.checkRole(ctx, role)
	}
	if err != nil {
		return err
	}
	s.current = current
	if !local && !slices.Contains(modes, strings.ToLower(name)) {
		s.lasting, err = s.lasting.With(name, value)
	}
	return err
}

func (s *Session) checkRole(ctx context.Context, role string) error {
	access, err := s.store.Access(ctx)
	switch {
	case err != nil:
		return err
	case access.Role(role) == nil || role == storage.Everyone:
		return sqlerr.New(sqlerr.InvalidParameterValue, `role "%s" does not exist`, role)
	case !access.IsMember(access.NameOf(s.userID), role):
		return sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied to set role "%s"`, role)
	default:
		s.roleIDs[role] = access.IDOf(role)
		return nil
	}
}

func (s *Session) show(name string) (*Result, error) {
	if name == "all" {
		var rows [][]string
		for _, entry := range settings {
			rows = append(rows, []string{entry.name, s.current[entry.name], entry.description})
		}
		return textResult("SHOW", textFields("name", "setting", "description"), rows), nil
	}
	value, err := s.current.get(name)
	if err != nil {
		return nil, err
	}
	entry, _ := findSetting(name)
	return textResult("SHOW", textFields(entry.name), [][]string{{value}}), nil
}
